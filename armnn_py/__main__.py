import sys

from armnn_py.cli import main

sys.exit(main())
