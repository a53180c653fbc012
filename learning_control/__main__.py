from learning_control.cli._main import main

if __name__ == "__main__":
    main()
