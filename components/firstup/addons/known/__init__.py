"""The charts that firstup knows by name. To add one, add a module with an `ENTRY`, named after the chart."""

import importlib
import pkgutil
from collections.abc import Mapping

from firstup.addons.catalog import CatalogEntry

CHARTS: Mapping[str, CatalogEntry] = {
    module.name.replace("_", "-"): importlib.import_module(f"{__name__}.{module.name}").ENTRY
    for module in pkgutil.iter_modules(__path__)
}
