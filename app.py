"""Run qos-bgs from a checkout: `python app.py …` is the installed `qos-bgs …`."""

from qos.cli import main

if __name__ == "__main__":
    main()
