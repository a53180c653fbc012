// The browser's half of NumberBox in widgets.py. viser's own boxes send each keystroke, and clamp and round
// what is typed. These send the whole text once, on Enter or on leaving the box.
//
// Each is three siblings: the inputs, a <number-state> that the server replaces to tell them what
// to show, and a hidden text field of viser's, which carries an entry to the server.

if (!customElements.get("number-state")) {
  const partsOf = (box) => ({
    slider: box.querySelector("input[type=range]"),
    field: box.querySelector("input[type=text]"),
    state: box.parentElement.nextElementSibling.firstElementChild,
    carrier: box.parentElement.nextElementSibling.nextElementSibling?.querySelector("input"),
  });
  const boxOf = (event) => event.target.closest?.(".number-box");

  // Show the node's value, unless the user is typing or holds the slider.
  const show = (box) => {
    const { slider, field, state } = partsOf(box);
    slider.disabled = field.disabled = state.hasAttribute("locked");
    if (box.isDraft || slider.matches(":active")) return;
    for (const name of ["min", "max", "step", "value"]) slider[name] = state.getAttribute(name);
    field.value = state.getAttribute("value");
  };

  // Of the messages within 50 ms, viser sends only the first and the last. So entries queue here.
  const SEND_PERIOD_MS = 60;
  const waiting = new Map();
  let isSending = false;
  const sendNext = () => {
    isSending = waiting.size > 0;
    if (!isSending) return;
    const [[carrier, text]] = waiting;
    waiting.delete(carrier);
    // React notices only a value that is set past its own setter. The time makes each entry new.
    const { set } = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
    set.call(carrier, `${Date.now()} ${text}`);
    carrier.dispatchEvent(new Event("input", { bubbles: true }));
    setTimeout(sendNext, SEND_PERIOD_MS);
  };
  const commit = (box) => {
    const { field, carrier } = partsOf(box);
    box.isDraft = false;
    waiting.set(carrier, field.value);
    if (!isSending) sendNext();
  };

  document.addEventListener("input", (event) => {
    const box = boxOf(event);
    if (!box) return;
    if (event.target.type === "text") {
      box.isDraft = true;
    } else {
      partsOf(box).field.value = event.target.value;
      commit(box);
    }
  });
  document.addEventListener("keydown", (event) => {
    const box = boxOf(event);
    if (box?.isDraft && event.key === "Enter") commit(box);
    if (box && event.key === "Escape") {
      box.isDraft = false;
      show(box);
    }
  });
  document.addEventListener("focusout", (event) => {
    const box = boxOf(event);
    // A switch to another window is no end of an entry.
    if (box?.isDraft && document.hasFocus()) commit(box);
  });
  document.addEventListener("change", (event) => {
    // Once the slider is let go, the server may move its range.
    if (boxOf(event) && event.target.type === "range") commit(boxOf(event));
  });

  customElements.define(
    "number-state",
    class extends HTMLElement {
      connectedCallback() {
        show(this.parentElement.previousElementSibling.firstElementChild);
      }
    },
  );
}

// viser has no way to name the tab, so the server sends a <tab-title text="..."> that does it.
if (!customElements.get("tab-title")) {
  customElements.define(
    "tab-title",
    class extends HTMLElement {
      connectedCallback() {
        document.title = this.getAttribute("text");
      }
    },
  );
}
