import sys

from tools.reference.page import config_reference
from tools.reference.schema import stack_schema

print(stack_schema() if sys.argv[1:] == ["schema"] else config_reference(), end="")
