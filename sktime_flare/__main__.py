import sys

from sktime_flare.cli import main

if __name__ == "__main__":
    sys.exit(main())
