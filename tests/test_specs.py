"""`init --spec`, and what `init --from` makes of a spec's tasks."""

import pytest

from tests.requests import asked

SPECKIT = """\
# Feature Specification: Photo albums

**Feature Branch**: `001-albums`

### User Story 1 - Make an album (Priority: P1)

1. **Given** no album, **When** I make one, **Then** it is listed

### Functional Requirements

<!--
- **FR-099**: only an example
-->

- **FR-001**: System MUST list albums
  by date
- **FR-002:** System MUST keep photos for [NEEDS CLARIFICATION: how long?]
  - also shared ones
- **FR-002a (Export)**: Users MUST be able to export

### Key Entities

- **Album**: a set of photos

### Measurable Outcomes

- **SC-001**: 一万枚の写真を二秒で表示する
"""
SPECKIT_TASKS = """\
# Tasks: Photo albums

## Format: `[ID] [P?] [Story] Description`

- **[P]**: can run in parallel
- [P] tasks touch different files

## Phase 1: Setup

- [ ] T001 Create the folders
- [x] T002 [P] [US1] Add the model in src/album.py

**Checkpoint**: albums can be made

## Dependencies

- T002 comes after T001
"""
KIRO = """\
# Requirements Document

## Introduction

1. This is no criterion.

### Requirement 1

**User Story:** As a user, I want to log in.

#### Acceptance Criteria

1. WHEN the password is right THEN the system SHALL
   open the app
   1. at once
2. IF it is wrong THEN the system SHALL say so

### 要件2：ログアウト

#### 受け入れ基準

1. ボタンを押したとき、システムは終了する
1. 一時間後、システムは終了する
"""
KIRO_TASKS = """\
# Implementation Plan

- [x] 完了

- [ ] 1. Build the login
- [-] 1.1 Check the password
  - Use a slow hash
  - _Requirements: 1.1, 1.2_
- [ ]* 1.2 Write a property test
  - **Property 1: no wrong password passes**
  - **Validates: Requirements 1.2**
- [ ] 2. Build the logout
"""
OPENSPEC = """\
## ADDED Requirements

### Requirement: Two factors
The system MUST ask for a code.

#### Scenario: A wrong code
- **WHEN** the code is wrong
- **THEN** the login fails

## REMOVED Requirements

### Requirement: Remember me
**Reason**: it is unsafe

## RENAMED Requirements

- FROM: `### Requirement: Login`
- TO: `### Requirement: Sign in`
"""


@pytest.mark.parametrize("named", ["specs/001", "specs/001/spec.md", "specs/001/tasks.md"])
def test_spec_kit(repo, named):
    repo.write("specs/001/spec.md", SPECKIT.replace("\n", "\r\n").encode("utf-8-sig"))
    repo.write("specs/001/tasks.md", SPECKIT_TASKS)
    assert "spec.md:17" in repo.run("init", "--spec", named).exits(0).err
    assert asked(repo) == {
        "FR-001": "System MUST list albums\nby date",
        "FR-002": "System MUST keep photos for [NEEDS CLARIFICATION: how long?]\n"
        "- also shared ones",
        "FR-002a": "(Export): Users MUST be able to export",
        "SC-001": "一万枚の写真を二秒で表示する",
    }
    assert repo.read().startswith("# Gates: Photo albums\n")
    assert not repo.exists("gates")


def test_kiro(repo):
    repo.write(".kiro/specs/login/requirements.md", KIRO)
    repo.run("init", "--spec", ".kiro/specs/login").exits(0)
    assert asked(repo) == {
        "1.1": "WHEN the password is right THEN the system SHALL\nopen the app\n1. at once",
        "1.2": "IF it is wrong THEN the system SHALL say so",
        "2.1": "ボタンを押したとき、システムは終了する",
        "2.2": "一時間後、システムは終了する",
    }
    repo.append("\n- [ ] G9: login works\n  COVERS: 1.1-2.1\n")
    assert "UNMET GATES:2.2 has no gate" in repo.run("--status").out
    assert "GATES:1.2" not in repo.run("--status").out


def test_a_requirement_in_an_unknown_form_gets_a_warning(repo):
    repo.write("requirements.md", f"{KIRO}\n## Limits\n\n- The system SHALL start in a second\n")
    warnings = repo.run("init", "--spec", "requirements.md", "--json").exits(0).json["warnings"]
    assert [warning["line"] for warning in warnings] == [27]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## 1. Overview\nIt is small.\n## 2 Feature: Login\n1. It SHALL", ["2.1"]),
        ("## 2. Needs\n### Requirement 2.1: Out\n1. A\n#### Notes\n1. See x", ["2.1.1"]),
        ("### Requirement 1\n1. A\n### NFR-1: Uptime\nIt SHALL be up.", ["1.1", "NFR-1"]),
        ("1. **FR-001**: A\n\n| FR-002 | B |\n\n#### FR-003: C\nD", ["FR-001", "FR-002", "FR-003"]),
        ("- **FR-001**: A\n- **SHA-256**: a digest\n- **FR-001** → US1", ["FR-001"]),
        ("## REMOVED Requirements\n- `### Requirement: A`\n- `### Requirement: B`", ["R1", "R2"]),
    ],
)
def test_the_forms_that_real_specs_take(repo, text, ids):
    repo.write("spec.md", text)
    assert repo.run("init", "--spec", "spec.md").exits(0).err == ""
    assert list(asked(repo)) == ids


def test_a_kiro_bugfix(repo):
    repo.write("fix/bugfix.md", "## Expected\n\n2.1 It SHALL save\n\n## Same\n\n- 3.1 It loads\n")
    repo.run("init", "--spec", "fix").exits(0)
    assert asked(repo) == {"2.1": "It SHALL save", "3.1": "It loads"}


def test_an_openspec_change(repo):
    repo.write("openspec/changes/add-2fa/proposal.md", "## Why\n")
    repo.write("openspec/changes/add-2fa/specs/auth/login/spec.md", OPENSPEC)
    repo.write("openspec/changes/add-2fa/specs/ui/spec.md", "### Requirement: A field\nIt SHALL.")
    repo.run("init", "--spec", "openspec/changes/add-2fa").exits(0)
    texts = asked(repo)
    assert [text.split("\n")[0] for text in texts.values()] == [
        *("auth/login: Two factors", "auth/login: REMOVED: Remember me", "auth/login: RENAMED:"),
        "ui: A field",
    ]
    assert texts["R1"].endswith("- **THEN** the login fails")
    assert repo.read().startswith("# Gates: add-2fa\n")
    assert "What was asked, from the spec" in repo.run("report").out


@pytest.mark.parametrize(
    ("named", "cause"),
    [
        ("specs", "name one of specs/001, specs/002"),
        ("specs/002", "has no requirement in a known form"),
        ("missing.md", "cannot be read"),
        ("empty", "has no spec"),
    ],
)
def test_what_is_not_one_spec_is_refused(repo, named, cause):
    repo.write("specs/001/spec.md", SPECKIT)
    repo.write("specs/002/spec.md", "# Ideas\n\n- something\n")
    repo.write("empty/notes.txt", "")
    assert cause in repo.run("init", "--spec", named).exits(2).err
    assert not repo.exists("GATES.md")


def titles(repo):
    nodes = repo.run("tree", "--json").json["nodes"][1:]
    return {node["name"]: node["title"].removeprefix("Gates: ") for node in nodes}


def test_from_takes_only_the_tasks_of_spec_kit_and_points_to_spec(repo):
    repo.write("specs/001/spec.md", SPECKIT)
    repo.write("specs/001/tasks.md", SPECKIT_TASKS)
    assert "init --spec specs/001/tasks.md" in repo.run("init", "--from", "specs/001/tasks.md").err
    assert titles(repo) == {
        "node-1": "Phase 1: Setup",
        "leaf-1.1": "T001 Create the folders",
        "leaf-1.2": "T002 [P] [US1] Add the model in src/album.py",
    }
    assert "T002 comes after T001" in repo.read()


def test_from_takes_only_the_tasks_of_kiro(repo):
    repo.write("tasks.md", KIRO_TASKS)
    repo.run("init", "--from", "tasks.md").exits(0)
    assert titles(repo) == {
        "node-1": "1. Build the login",
        "leaf-1.1": "1.1 Check the password",
        "leaf-1.2": "1.2 Write a property test",
        "leaf-2": "2. Build the logout",
    }
    assert "Use a slow hash" in repo.read("gates/leaf-1.1.md")
