"""Options whose value is a list, written with commas."""

from learning_control.errors import InputError


def parse_numbers(text: str, option: str) -> list[float]:
    """Read a list such as "0,-1.4,1.4". Spaces may separate it too, and brackets may enclose it.

    Args:
        text: The option's value.
        option: The option's name for the error, such as "--home".

    Raises:
        InputError: An item is not a number.
    """
    items = text.strip("[]() ").replace(",", " ").split()
    try:
        return [float(item) for item in items]
    except ValueError as error:
        raise InputError(f"{option} is {text!r}; give numbers with commas between") from error


def parse_names(text: str | None) -> list[str] | None:
    """Read a list such as "shoulder,elbow". Returns None if the option was not given."""
    if not text:
        return None
    return [name.strip() for name in text.split(",")]
