"""The names of the files in a contract's folder."""

from symbolon_registry.artifacts.kinds import CONTRACT

MANIFEST = CONTRACT.manifest
MODELS = "schema.py"
SCHEMAS = {"Input": "schema/input.json", "Output": "schema/output.json"}
MUTANTS = "mutants"
EXAMPLES = "examples.jsonl"
PROPERTIES = "properties.py"
REFERENCE = "reference/impl.py"
CALLING = "reference/symbolon_calling.py"
"""The copy of `engine/hosts/calling.py` that a reference made by `init --from` has."""
OBSERVE = "observe.py"
REQUIREMENTS = "requirements.lock"
REQUIRED = (MANIFEST, MODELS, *SCHEMAS.values(), EXAMPLES, PROPERTIES)
