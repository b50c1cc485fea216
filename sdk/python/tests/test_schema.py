import json
import subprocess
import sys
from enum import Enum

from pydantic import BaseModel, ConfigDict, field_validator


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"


class Finding(BaseModel):
    model_config = ConfigDict(strict=True)
    severity: Severity
    line: int | None = None

    @field_validator("line")
    @classmethod
    def is_lucky(cls, line):
        if line == 13:
            raise ValueError("unlucky")
        return line


class Review(BaseModel):
    findings: list[Finding]


def reply(**finding):
    return json.dumps({"findings": [finding]})


def test_a_model_as_the_schema_gives_an_instance_after_a_correction(client, model):
    model.replies += [reply(severity="fatal"), reply(severity="error")]
    result = client.create_session().send("go", schema=Review).wait(60)
    assert result["output"] == Review(findings=[Finding(severity=Severity.ERROR)])
    assert "does not fit the schema" in json.dumps(model.requests[1]["messages"][-1])


def test_a_reply_that_a_validator_refuses_fails_the_turn(client, model):
    model.replies.append(reply(severity="error", line=13))
    result = client.create_session().send("go", schema=Review).wait(60)
    assert (result["status"], result["stop_reason"], "output" in result) == ("failed", "schema", False)
    assert "unlucky" in result["error"]


def test_pydantic_is_not_loaded_until_it_is_needed():
    subprocess.run([sys.executable, "-c", "import rille, sys; assert 'pydantic' not in sys.modules"], check=True)
