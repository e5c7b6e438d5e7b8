"""What `printed=` hides, and what it leaves alone."""

import pytest

from gate_check.evidence import line_format
from tests.support import gate, python


def printed(sandbox, line, **variables):
    sandbox.write("said.txt", line)
    sandbox.ledger(gate("G1", python("print(open('said.txt').read())")))
    sandbox.run("--approve", env=variables).exits(0)
    return line_format.parse_pass(sandbox.read().partition("EVIDENCE: ")[2].strip()).printed


@pytest.mark.parametrize("name", ["MYSQL_PWD", "db_pwd", "DBPWD", "ADMIN_PW", "SESSION_COOKIE"])
def test_the_value_of_a_secret_variable_is_masked(folder, name):
    assert printed(folder, "using hunter22", **{name: "hunter22"}) == "using ***"


@pytest.mark.parametrize("name", ["PWD", "OLDPWD", "START_PWD"])
def test_a_working_folder_is_no_secret(folder, name):
    line = printed(folder, f"in {folder.base}", **{name: str(folder.base)})
    assert "***" not in line


@pytest.mark.parametrize(
    ("line", "masked"),
    [
        ("MYSQL_PWD=hunter22 mysql", "MYSQL_PWD=*** mysql"),
        ("Server=db;Uid=bob;Pwd=hunter22;", "Server=db;Uid=bob;Pwd=***;"),
        ("> Cookie: sid=hunter22; theme=dark sent", "> Cookie: ***"),
        ("set-cookie: sid=hunter22; Path=/; HttpOnly", "set-cookie: ***"),
        ('{"Cookie": "a=hunter22; b=hunter22"}', '{"Cookie": ***'),
        ("'set-cookie': [ 'sid=hunter22' ]", "'set-cookie': ***"),
        ('Cookie: g={"a":1}; sid=hunter22', "Cookie: ***"),
        ("Cookie: a=1;  sid=hunter22", "Cookie: ***"),
        ("cookie: theme; sid=hunter22", "cookie: ***"),
        ("Cookie: a[b]=hunter22", "Cookie: ***"),
        ("cookie: none, token: hunter22", "cookie: none, token: ***"),
        ("curl --cookie 'a=hunter22; b=hunter22' sent", "curl --cookie '***' sent"),
        ("authorization: basic aHVudGVyMjI=", "authorization: basic ***"),
        ("Authorization: Token hunter22", "Authorization: Token ***"),
        ("/cart;jsessionid=hunter22", "/cart;jsessionid=***"),
    ],
)
def test_a_labelled_secret_is_masked(folder, line, masked):
    assert printed(folder, line) == masked


@pytest.mark.parametrize(
    "line",
    [
        "PWD=/srv/app OLDPWD=/srv START_PWD=/srv/app pwd: build",
        "cookie: 12 tests passed",
        "test_pwd: passed",
        "Authorization: required",
    ],
)
def test_ordinary_text_is_kept(folder, line):
    assert printed(folder, line) == line
