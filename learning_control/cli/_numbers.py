"""Options that hold a list of numbers."""

from learning_control.errors import InputError


def numbers(text: str, option: str) -> list[float]:
    try:
        return [float(part) for part in text.strip("[]() ").replace(",", " ").split()]
    except ValueError as error:
        raise InputError(f"{option} is {text!r}; give numbers with commas between") from error
