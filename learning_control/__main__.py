"""`python -m learning_control`, which is the same program as `learning-control`."""

from learning_control.cli import main

if __name__ == "__main__":
    main()
