"""`python -m genesift` is the command."""

from genesift.cli import program

if __name__ == "__main__":
    program()
