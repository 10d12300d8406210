"""Pulumi's AWS resources as Terraform JSON. The provider's schema is the only table."""

import re


class Converter:
    def __init__(self, schema):
        self._schemas = {"resource": schema["resource_schemas"], "data": schema["data_source_schemas"]}
        self._types = {mode: {_bare(name): name for name in types} for mode, types in self._schemas.items()}

    def type_of(self, token, mode="resource"):
        """`aws:ec2/vpc:Vpc` is aws_vpc, `aws:eks/addon:Addon` aws_eks_addon, and `...:LoadBalancer` just aws_lb."""
        _, path, kind = token.split(":")
        module, kind, types = path.partition("/")[0], _bare(kind.removeprefix("get")), self._types[mode]
        return next(types[name] for name in (f"aws{module}{kind}", f"aws{kind}", f"aws{module}") if name in types)

    def address(self, item):
        return f"{self.type_of(item.token, item.mode)}.{item.label}"

    def configuration(self, items, *, linked):
        """`linked` turns made-up outputs into references. Without it all is known, so every validator runs."""
        links = {
            value: "${" + (path if "{}" in path else "{}." + path).format(self.address(item)) + "}"
            for item in items
            for value, path in item.made_up.items()
            if linked
        }
        pattern = re.compile("|".join([*map(re.escape, sorted(links, key=len, reverse=True)), r"[$%]\{"]))

        def text(value):
            return pattern.sub(lambda found: links.get(found[0]) or found[0][0] + found[0], value)

        made = {}
        for item in items:
            kind = self.type_of(item.token, item.mode)
            block = self._schemas[item.mode][kind]["block"]
            body = _block(item.inputs, block, text)
            if item.after:
                body["depends_on"] = sorted(map(self.address, item.after))
            if item.ignored:
                body["lifecycle"] = {"ignore_changes": [_path(path, block) for path in item.ignored]}
            made.setdefault(item.mode, {}).setdefault(kind, {})[item.label] = body
        return made


def _bare(name):
    return name.replace("_", "").lower()


def _fields(block):
    return block.get("attributes", {}) | block.get("block_types", {})


def _name(key, names):
    """Pulumi writes names in camel case, and those of lists in the plural."""
    by_bare = {_bare(name): name for name in names}
    for spelling in (key, key.removesuffix("s"), key.removesuffix("es"), key.removesuffix("ies") + "y"):
        if _bare(spelling) in by_bare:
            return by_bare[_bare(spelling)]
    raise LookupError(f"The provider has no `{key}` among {', '.join(names)}.")


def _block(inputs, block, text):
    fields, body = _fields(block), {}
    for key, value in inputs.items():
        field = fields[name := _name(key, fields)]
        if "block" in field:
            body[name] = [
                _block(each, field["block"], text) for each in (value if isinstance(value, list) else [value])
            ]
        else:
            body[name] = _value(value, field["type"], text)
    return body


def _value(value, kind, text):
    match kind:
        case ["list" | "set", inner]:
            return [_value(each, inner, text) for each in value]
        case ["map", inner]:
            return {text(key): _value(each, inner, text) for key, each in value.items()}
        case ["object", members]:
            given = {_name(key, members): each for key, each in value.items()}
            return dict.fromkeys(members) | {name: _value(each, members[name], text) for name, each in given.items()}
    return text(value) if isinstance(value, str) else value


def _path(path, block):
    key, _, rest = path.partition(".")
    name = _name(key, _fields(block))
    return f"{name}[0].{_path(rest, block['block_types'][name]['block'])}" if rest else name
