from pathlib import Path

from tools.reference.api import api_reference
from tools.reference.config import config_reference
from tools.reference.schema import stack_schema

REPOSITORY = Path(__file__).parents[2]

(REPOSITORY / "docs/reference/config.md").write_text(config_reference())
(REPOSITORY / "docs/reference/api.md").write_text(api_reference())
(REPOSITORY / "firstup.schema.json").write_text(stack_schema())
