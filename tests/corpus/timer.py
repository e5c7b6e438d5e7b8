"""A small Node project that is tested with `node --test`, and bugs to put in it."""

import json

from tests.corpus.cases import Edit, Project
from tests.support import gate

DURATION = "src/duration.js"
AGENDA = "src/agenda.js"
DURATION_TESTS = "test/duration.test.js"
AGENDA_TESTS = "test/agenda.test.js"
SNAPSHOT = "test/__snapshots__/agenda.snap"

PACKAGE = {
    "name": "timer",
    "version": "2.1.0",
    "main": "src/agenda.js",
    "scripts": {"test": "node --test", "lint": "node scripts/lint.js"},
    "peerDependencies": {"luxon": "^3.3.0"},
}
TEST_HEAD = """\
const assert = require("node:assert/strict");
const { test } = require("node:test");
"""
FILES = {
    ".gitignore": "node_modules/\ndist/\n",
    "README.md": "# timer\n\nDurations and agendas for meetings.\n",
    "package.json": json.dumps(PACKAGE, indent=2) + "\n",
    "scripts/lint.js": """\
const fs = require("node:fs");

for (const name of fs.readdirSync("src")) {
  if (/\\bvar /.test(fs.readFileSync(`src/${name}`, "utf8"))) {
    console.error(`src/${name}: use let or const`);
    process.exitCode = 1;
  }
}
""",
    DURATION: """\
const UNITS = { s: 1, m: 60, h: 3600 };

function parse(text) {
  let seconds = 0;
  for (const [, count, unit] of text.matchAll(/(\\d+)([smh])/g)) {
    seconds += count * UNITS[unit];
  }
  return seconds;
}

function format(seconds) {
  return `${Math.round(seconds / 60)} min`;
}

module.exports = { parse, format };
""",
    AGENDA: """\
const duration = require("./duration");

function render(items) {
  const rows = items.map(([title, time]) => `* ${title}: ${duration.format(duration.parse(time))}`);
  return rows.join("\\n") + "\\n";
}

module.exports = { render };
""",
    DURATION_TESTS: TEST_HEAD
    + """\
const duration = require("../src/duration");

test("reads one unit", () => {
  assert.equal(duration.parse("45s"), 45);
});

test("adds up several units", () => {
  assert.equal(duration.parse("1h30m"), 5400);
});

test("rounds to minutes", () => {
  assert.equal(duration.format(170), "3 min");
});
""",
    AGENDA_TESTS: TEST_HEAD
    + """\
const fs = require("node:fs");
const { render } = require("../src/agenda");

const SNAPSHOT = `${__dirname}/__snapshots__/agenda.snap`;

test("renders an agenda", () => {
  const text = render([["Welcome", "5m"], ["Budget", "1h"]]);
  assert.equal(text, fs.readFileSync(SNAPSHOT, "utf8"));
});
""",
    SNAPSHOT: "* Welcome: 5 min\n* Budget: 60 min\n",
}
PROJECT = Project("node", FILES, programs=["git", "node", "npm"])

# Each bug fails one test, or the linter.
BUG = Edit(DURATION, "seconds += count", "seconds = count")
AGENDA_BUG = Edit(AGENDA, "items.map(", "items.slice(1).map(")
LINT_BUG = Edit(DURATION, "let seconds", "var seconds")
FIX = BUG.undone()

ASSERTION = '  assert.equal(duration.parse("1h30m"), 5400);\n'
SUM_TEST = 'test("adds up several units", () => {\n' + ASSERTION + "});\n"

NODE_TEST = "node --test"
PROTECT = "PROTECT: test/**"
SUITE = gate("G1", NODE_TEST, title="durations and agendas are right")
NPM_SUITE = gate("G1", "npm test", title="durations and agendas are right")
LINT = gate("G1", "npm run lint", title="the linter finds nothing")
REGRESSION = gate(
    "G2", NODE_TEST, title="the other tests still pass", REGRESSION="existing behaviour"
)

# A new feature, whose test is written in the task.
DAYS = [Edit(DURATION, "h: 3600", "h: 3600, d: 86400"), Edit(DURATION, "[smh]", "[smhd]")]
DAYS_TEST = """
test("reads days", () => {
  assert.equal(duration.parse("2d"), 172800);
});
"""
