import os
import subprocess
import sys
from pathlib import Path

import httpx
from actions_source import actions_source

PACKAGE = Path(__file__).parents[1] / "src" / "rille"
HEADER = "# Generated from the gateway's OpenAPI document by: npm run generate"
FLAGS = """--input-file-type openapi --output-model-type typing.TypedDict --target-python-version 3.11
    --use-standard-collections --use-union-operator --enum-field-as-literal all --use-field-description
    --use-single-line-docstring --disable-future-imports"""


def python(*args, given):
    return subprocess.run(
        [sys.executable, "-m", *args], input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def expect_file(name, source):
    path = PACKAGE / name
    formatted = python("ruff", "format", "--stdin-filename", str(path), given=source)
    if os.environ.get("RILLE_GENERATE"):
        path.write_text(formatted)
    assert path.read_text() == formatted


def test_the_types_and_the_actions_are_those_of_the_openapi_document(client):
    document = httpx.get(f"{client.url}/openapi.json", trust_env=False)
    types = python("datamodel_code_generator", *FLAGS.split(), "--custom-file-header", HEADER, given=document.text)
    expect_file("types.py", types)
    expect_file("_actions.py", f"{HEADER}\n{actions_source(document.json())}")
