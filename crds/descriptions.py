"""Puts the docstring under each field into the JSON schema, as its description.

pydantic can do that when a class is defined, but reading the source of every model then takes a
tenth of a second at each start. Only the generators need the descriptions.
"""

import ast
import inspect
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema


def _field_docstrings(cls: type) -> dict[str, str]:
    """Returns the docstring of each field of a class, inherited ones too, by the field's name."""
    found: dict[str, str] = {}
    # A TypedDict's own bases are only in __orig_bases__.
    for base in vars(cls).get("__orig_bases__", cls.__bases__):
        if base.__module__.startswith(__package__):
            found |= _field_docstrings(base)
    (definition,) = ast.parse(inspect.getsource(cls)).body
    assert isinstance(definition, ast.ClassDef)
    for pair in pairwise(definition.body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                found[name] = text
    return found


def _with_descriptions(schema: JsonSchemaValue, texts: dict[str, str]) -> JsonSchemaValue:
    for name, text in texts.items():
        if name in schema["properties"]:
            schema["properties"][name]["description"] = text
    return schema


class WithFieldDocstrings(GenerateJsonSchema):
    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        model = schema["cls"]
        fields, texts = model.model_fields, _field_docstrings(getattr(model, "copied_from", model))
        by_alias = {
            field.alias or name: texts[name]
            for name, field in fields.items()
            if name in texts and not field.description
        }
        return _with_descriptions(super().model_schema(schema), by_alias)

    def typed_dict_schema(self, schema: core_schema.TypedDictSchema) -> JsonSchemaValue:
        return _with_descriptions(
            super().typed_dict_schema(schema), _field_docstrings(schema["cls"])
        )
