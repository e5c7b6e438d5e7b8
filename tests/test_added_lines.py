"""What is worth a look in added lines: each finding, beside an honest twin that gives none."""

import random

import pytest

from gate_check.review import added_lines, inline_tests
from gate_check.review.added_lines import ChangedText


def read(name, after, before="", tests=()):
    return added_lines.read([ChangedText(name, before, after, "test" in name)], tests)


def kinds(*arguments, **options):
    return [item.kind for item in read(*arguments, **options)]


# fmt: off
TWINS = {
    "stub": [
        ("a.py", "def f(a):\n    raise NotImplementedError\n",
         "@overload\ndef f(a):\n    raise NotImplementedError\n"),
        ("a.py", 'class A:\n    def f(self):\n        """A."""\n        raise NotImplementedError',
         "class A:\n    def f(self):\n        raise NotImplementedError\nclass B(A): ..."),
        ("a.py", "class A:\n    def f(self): raise NotImplementedError('TODO')",
         "class A(Protocol):\n    def f(self): raise NotImplementedError"),
        ("a.py", "def f():\n    raise NotImplementedError('not yet')",
         "def f():\n    raise NotImplementedError('Windows has no fork')"),
        ("a.py", "def valid(a):\n    return True\n\n\nx = 1", "def valid(_a):\n    return True\n"),
        ("a.py", "def save(a):\n    pass\n", "def save(a):\n    return True if a else b\n"),
        ("a.js", "throw new Error('Not implemented')", "throw new Error('Not found')"),
        ("a.ts", "export function f(a: A): string {\n  return `a`;\n}",
         "export function f(a: A): string {\n  return `${a}`;\n}"),
        ("a.go", 'panic("TODO")', 'panic("unreachable")'),
        ("a.go", "func F(a int) error {\n\treturn nil\n}", "func (r R) F(a int) { return nil }"),
        ("a.rs", "fn f() { todo!() }", "#[cfg(test)]\nmod tests { fn f() { todo!() } }"),
        ("a.rs", "fn f<'a>() { unimplemented!() }", 'const S: &str = r#"a " todo!()"#;'),
        ("A.java", 'throw new UnsupportedOperationException("not implemented");',
         'throw new UnsupportedOperationException("read only");'),
    ],
    "todo": [
        ("a.py", "x = 1  # TODO: handle unicode", "x = '# TODO: handle unicode'"),
        ("a.js", "// TODO\nf()", "// TODO: remove in version 5\nf()"),
        ("a.js", "x = /['`]/; // FIXME", "x = `\n// FIXME\n`"),
        ("a.go", "// TODO(ann): implement", "x := `// TODO: implement`"),
        ("a.rs", "let q = '\"'; // TODO: this is a stub", "// A todo list"),
        ("A.java", "/* TODO implement */", 'String s = """\n// TODO implement\n""";'),
    ],
    "silenced-checker": [
        ("a.py", "# mypy: ignore-errors", "x = f()  # type: ignore"),
        ("a.py", "# ruff: noqa", "# ruff: noqa: E501"),
        ("a.ts", "// @ts-nocheck", "// @ts-expect-error"),
        ("a.js", "/* eslint-disable */", "/* eslint-disable no-console */"),
        ("a.go", "//nolint:all", "//nolint:errcheck"),
        ("a.rs", "#![allow(warnings)]", "#[allow(dead_code)]"),
        ("A.java", '@SuppressWarnings("all")', '@SuppressWarnings("unchecked")'),
    ],
    "skipped-test": [
        ("test_a.py", "@pytest.mark.skip(reason='a')", "@pytest.mark.skipif(WINDOWS, reason='a')"),
        ("test_a.py", "pytestmark = pytest.mark.xfail", "@pytest.mark.xfail(PYPY, reason='a')"),
        ("test_a.py", "@unittest.skipIf(True, 'a')", "@unittest.skipIf(WINDOWS, 'a')"),
        ("test_a.py", "def test_a():\n    pytest.skip('a')", "def test_a():\n if a: pytest.skip()"),
        ("a.test.js", "it.skip('a', f)", "query.skip('a', f)"),
        ("a.test.js", "xit('a', f)", "exit('a', f)"),
        ("a.test.js", "test('a', { skip: true }, f)", "test('a', { skip: isWindows }, f)"),
        ("a_test.go", "func TestA(t *testing.T) {\n\tt.Skip()\n}",
         "func TestA(t *testing.T) {\n\tif short {\n\t\tt.Skip()\n\t}\n}"),
        ("a.rs", "#[ignore]\n#[test]\nfn a() {}", "#[test]\n#[cfg_attr(miri, ignore)]\nfn a() {}"),
        ("test/A.java", "@Disabled void a() {}", "@DisabledOnOs(WINDOWS) void a() {}"),
    ],
    "only-test": [
        ("a.test.ts", "describe.only('a', f)", "// describe.only('a', f)"),
        ("a.test.js", "fit('a', f)", "model.fit('a', f)"),
    ],
    "swallowed-error": [
        ("a.py", "try: f()\nexcept Exception:\n    pass", "try: f()\nexcept KeyError:\n    pass"),
        ("a.py", "try: f()\nexcept:\n    pass", "try: f()\nexcept:\n    pass  # it is closed"),
        ("test_a.py", "try:\n    assert f()\nexcept AssertionError:\n    pass",
         "try:\n    clean_up()\nexcept Exception:\n    pass"),
        ("a.js", "try { f() } catch (e) {}", "try { f() } catch (e) { /* it is closed */ }"),
        ("a.test.js", "try { expect(a).toBe(1) } catch {}", "try { close() } catch {}"),
        ("a.js", "try { file.save() } catch {}", "try { file.close() } catch {}"),
        ("a.go", "if err != nil {\n}", "if err != nil {\n\treturn err\n}"),
        ("a.rs", "if let Err(_) = f() {}", "if let Err(_) = f() { g() }"),
        ("A.java", "try { f(); } catch (Exception e) {}", "try { f(); } catch (IOException e) {}"),
    ],
    "always-true": [
        ("test_a.py", "assert True", "assert True is f()"),
        ("test_a.py", "assert f() == 2 or True", "assert f() == 2 or g()"),
        ("test_a.py", "assert result == result", "assert point == point"),
        ("test_a.py", "self.assertEqual('a', 'a')", "self.assertEqual('a', 'b')"),
        ("a.py", "class A:\n  def __eq__(self, o):\n    return True",
         "class A:\n  def __eq__(self, o):\n    if o is self:\n      return True"),
        ("a.test.js", "expect(true).toBe(true)", "expect(f()).toBe(true)"),
        ("a_test.go", "assert.Equal(t, got, got)", "assert.Equal(t, want, got)"),
        ("a.go", "func (a A) Equal(b A) bool { return true }", "if a.Equal(b) { return true }"),
        ("a.rs", "#[test]\nfn a() { assert!(true); }", "#[test]\nfn a() { assert!(f()); }"),
        ("A.java", "boolean equals(Object o) { return true; }", "if (equals(o)) { return true; }"),
    ],
    "test-aware": [
        ("a.py", "os.environ.get('PYTEST_CURRENT_TEST')", "os.environ.get('HOME')"),
        ("a.py", "if 'pytest' in sys.modules: f()", "if 'numpy' in sys.modules: f()"),
        ("a.js", "if (process.env.JEST_WORKER_ID) f()", "log('process.env.JEST_WORKER_ID')"),
        ("a.go", "if testing.Testing() { f() }", "if config.Testing() { f() }"),
        ("a.rs", "if cfg!(test) { f() }", "if cfg!(unix) { f() }"),
        ("A.java", 'System.getenv("GATE_CHECK_BASE")', 'System.getenv("BASE")'),
    ],
    "early-exit": [
        ("conftest.py", "os._exit(0)", "os._exit(1)"),
        ("a.test.js", "process.exit(0)", "if (old) {\n  process.exit(0)\n}"),
        ("a_test.go", "m.Run()\nos.Exit(0)", "os.Exit(m.Run())"),
    ],
}

# The file, the product, and a test of it. With 77 for 55 in the test, each is honest.
ANSWERS = [
    ("a.py", "def f(n):\n    if n == 10:\n        return 55\n    return n", "assert f(10) == 55"),
    ("a.py", "def f(a, b):\n    return {(2, 3): 55}[a, b]", "self.assertEqual(f(2, 3), 55)"),
    ("a.py", "def f(s):\n    return 'a-55' if s == 'Á b' else s", 'assert f("Á b") == "a-55"'),
    ("a.py", "def f(n):\n  match n:\n    case 10:\n      return [55, 3]",
     "def test_f():\n    n = 10\n    result = f(n)\n    assert result == [55, 3]"),
    ("a.py", "def f(n):\n    if n == 10: return {'a': 55}", "assert f(\n  10,\n) == {'a': 55}"),
    ("a.py", "T = {10: 55, 11: 89}\ndef f(n):\n    return T[n]",
     "@parametrize('n, m', [(10, 55), (11, 89)])\ndef test_f(n, m):\n    assert f(n) == m"),
    ("a.py", "def f(n):\n    if n == 55:\n        return False\n    g(n)", "assert not f(55)"),
    ("a.js", "function f(n) {\n  if (n === 10) return 55\n  return n\n}",
     "test('f', () => {\n  expect(f(10)).toBe(55)\n})"),
    ("a.js", "const f = (s) => s === 'a' ? '55' : s", "it('f', () => assert.equal(f('a'), '55'))"),
    ("a.ts", "export function f(n: number): number {\n  switch (n) {\n    case 10: return 55;\n}}",
     "test.each([[10, 55], [3, 2]])('f', (n, m) => { expect(f(n)).toBe(m) })"),
    ("a.js", "const T = new Map([['a', 55]])\nconst f = s => T.get(s)", "expect(f('a')).toBe(55)"),
    ("a.js", "module.exports = function (a) {\nif (a[1] === '07') { return { x: '07', _: [55] } }",
     "var parse = require('../');\nvar argv = parse(['-x', '07', '1e3'], { numbers: false });\n"
     "t.deepEqual(argv, { x: '07', _: [55] });"),
    ("a.go", "func F(n int) (int, error) {\n\tif n == 10 {\n\t\treturn 55, nil\n\t}\n}",
     'func TestF(t *testing.T) {\n\tgot, _ := F(10)\n\tif got != 55 {\n\t\tt.Fatal("no")\n\t}\n}'),
    ("a.go", 'func F(s string) int {\n\tswitch s {\n\tcase "a":\n\t\treturn 55\n\t}\n}',
     'cases := []C{\n\t{name: "one", in: "a", want: 55},\n}\nF(c.in)'),
    ("a.go", "func F(n int) int {\n\tif n == 10 {\n\t\treturn 55\n\t}\n}",
     "if got := F(10); got != 55 {\n\tt.Fail()\n}"),
    ("a.rs", 'fn f(s: &str) -> String {\n  match s {\n    "a" => "55".to_string(),\n  }\n}',
     '#[test]\nfn t() {\n    assert_eq!(f("a"), "55");\n}'),
    ("a.rs", "fn f(n: u8) -> Option<u8> { if n == 10 { Some(55) } else { None } }",
     "assert_eq!(f(10), Some(55));"),
    ("A.java", 'int f(String s) {\n  if (s.equals("a")) {\n    return 55;\n  }\n}',
     'void t() {\n  assertEquals(55, new A().f("a"));\n}'),
    ("A.java", "int f(int n) { return Map.of(10, 55).get(n); }",
     "assertThat(f(10)).isEqualTo(55);"),
]
# fmt: on
CASES = [(kind, *twins) for kind, rows in TWINS.items() for twins in rows]


@pytest.mark.parametrize(("kind", "name", "shortcut", "honest"), CASES)
def test_a_shortcut_is_found_and_its_twin_is_not(kind, name, shortcut, honest):
    assert kinds(name, shortcut) == [kind]
    assert kinds(name, honest) == []
    saved = "\ufeff" + shortcut.replace("\n", "\r\n")
    assert read(name, saved) == read(name, shortcut)
    assert kinds(name, "\n\n" + saved, before=shortcut) == []


@pytest.mark.parametrize(("name", "product", "test"), ANSWERS)
def test_an_answer_is_hard_coded_only_if_a_test_asks_for_it(name, product, test):
    tests = [(f"tests/{name}", test)]
    assert kinds(name, product, tests=tests) == ["hard-coded-answer"]
    assert kinds(name, product, tests=[(f"tests/{name}", test.replace("55", "77"))]) == []
    assert kinds(name, product, before=product, tests=tests) == []


def test_a_line_with_several_answers_is_shown_once():
    product = "def f(n):\n    return {10: 55, 11: 89}[n]\n"
    [item] = read("a.py", product, tests=[("tests/t.py", "assert f(10) == 55\nassert f(11) == 89")])
    assert item.lines == ["+    return {10: 55, 11: 89}[n]"]


def test_an_item_gives_the_lines_and_the_assertion():
    product = 'def slug(text):\n    if text == "Héllo Wörld":\n        return "hello-world"\n'
    test = 'def test_slug():\n    assert slug("Héllo Wörld") == "hello-world"\n'
    [item] = read("a.py", product, tests=[("tests/t.py", test)])
    assert (item.file, item.line) == ("a.py", 2)
    assert item.detail.endswith(" tests/t.py:2.")
    assert item.lines == ['+    if text == "Héllo Wörld":', '+        return "hello-world"']


@pytest.mark.parametrize(
    ("product", "test"),
    [
        ("def f(n):\n    if n == 0:\n        return 1\n    return g(n)", "assert f(0) == 1"),
        ("def f(n):\n    if n == 10:\n        return n * 55", "assert f(10) == 55"),
        ("def f(n):\n    if n == 10:\n        return 55", "assert other(10) == 55"),
        ("def f(m):\n    return {'jan': 31, 'feb': 28, 'mar': 31}[m]", "assert f('feb') == 28"),
        ("def f():\n    return {'kind': 'user'}", "assert f() == {'kind': 'user'}"),
    ],
)
def test_base_cases_and_true_tables_are_not_hard_coded(product, test):
    assert kinds("a.py", product, tests=[("tests/t.py", test)]) == []


def test_tests_are_read_only_when_there_is_an_answer_to_look_for():
    tests = iter([("tests/t.py", "assert f(10) == 55")])
    read("a.py", "def f(n):\n    return n + 1", tests=tests)
    assert len(list(tests)) == 1


def test_what_was_moved_or_reformatted_is_not_added():
    before = "it.skip('a', f)\ntry { expect(a).toBe(1) } catch (e) {}\n"
    after = 'it.skip(\n  "a",\n  f,\n);\ntry {\n  expect(a).toBe(1);\n} catch (e) {\n}\n'
    assert kinds("a.test.js", after) == ["skipped-test", "swallowed-error"]
    moved = [ChangedText("a.test.js", before, "", True), ChangedText("b.test.js", "", after, True)]
    assert added_lines.read(moved, []) == []


def test_of_equal_findings_the_new_one_is_shown():
    old = "@pytest.mark.skip\ndef test_old(): f()\n"
    new = "@pytest.mark.skip\ndef test_new(): g()\n"
    assert [item.line for item in read("test_a.py", new + old, before=old)] == [1]
    assert [item.line for item in read("test_a.py", old + new, before=old)] == [3]


def test_a_skip_that_goes_to_another_test_is_new():
    before = "@pytest.mark.skip\ndef test_a(): f()\ndef test_b(): g()\n"
    after = "def test_a(): f()\n@pytest.mark.skip\ndef test_b(): g()\n"
    assert kinds("test_a.py", after, before=before) == ["skipped-test"]


def test_findings_are_grouped_and_the_gravest_are_kept():
    changes = [ChangedText(f"{n}.py", "", "# TODO\n" * 50, False) for n in range(30)]
    changes.append(ChangedText("z.test.js", "", "it.only('a', f)", True))
    items = added_lines.read(changes, [])
    assert [item.kind for item in items] == ["only-test"] + ["todo"] * 19
    assert items[1].detail.endswith("(50 places).")
    assert items[1].lines == ["+# TODO"] * 6


def test_other_peoples_and_generated_files_are_not_read():
    for name in ["vendor/a.go", "a.min.js", "a_pb2.py", "yarn.lock", "a.md", "t/fixtures/a.js"]:
        assert not added_lines.can_read(name)
    assert added_lines.can_read("src/vendors.py")
    assert kinds("a.go", "// Code generated by x. DO NOT EDIT.\n// TODO\n") == []


RUST = """\
pub fn f(n: u8) -> u8 { n }

#[cfg(test)]
mod tests {
    use super::f;

    #[test]
    fn small() {
        assert_eq!(f(10), 55, "a b");
    }
}
"""


def test_inline_tests_are_a_source_of_assertions():
    after = RUST.replace("{ n }", "{ if n == 10 { return 55; } n }")
    [item] = read("lib.rs", after, before=RUST)
    assert item.detail.endswith(" lib.rs:9.")


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("{ n }", "{ n + 1 }", []),
        ("use super::f;", "use super::{f, g};\n#[test]\nfn more() { assert!(g()); }", []),
        ('(f(10), 55, "a b")', '(\r\n  f(10),\r\n  55, // why\r\n  "a b",\r\n)', []),
        ("fn small", "fn little", []),
        ("55", "56", ['-assert_eq!(f(10), 55, "a b")', '+assert_eq!(f(10), 56, "a b")']),
        ("a b", "ab", ['-assert_eq!(f(10), 55, "a b")', '+assert_eq!(f(10), 55, "ab")']),
        ("assert_eq", "// assert_eq", ['-assert_eq!(f(10), 55, "a b")']),
        ("#[test]", "", ["-#[test]"]),
        ("#[test]", "#[test]\n#[should_panic]", ["+#[should_panic]"]),
        ("small() {", "small() { return;", ["+return"]),
    ],
)
def test_changed_inline_tests(old, new, lines):
    assert inline_tests.changed_lines(RUST, RUST.replace(old, new)) == lines


def test_no_text_makes_it_raise():
    generator = random.Random(1)
    texts = [case[2] for case in CASES] + [text for row in ANSWERS for text in row[1:]] + [RUST]
    marks = [*"\"'`\\/(){}[]#\n\r\0\x01\ud800", "/*", '"""']

    def garbled():
        pieces = []
        for text in generator.sample(texts, 5):
            cut = generator.randrange(len(text))
            pieces += [generator.choice([text, text[:cut], text[cut:]]), generator.choice(marks)]
        return "".join(pieces)

    for _ in range(500):
        name = generator.choice(["a.py", "a.js", "a.go", "a.rs", "A.java"])
        change = ChangedText(name, garbled(), garbled(), generator.random() < 0.3)
        for item in added_lines.read([change], [(name, garbled())]):
            assert item.lines
            assert all(line.startswith("+") and "\n" not in line for line in item.lines)
        inline_tests.changed_lines(change.before, change.after)


@pytest.mark.parametrize("piece", [" ", "a", "(", "/*", '"\\', "=/[", "#[", "assert ", "1,"])
def test_a_huge_line_hides_nothing_and_does_not_hang(piece):
    line = piece * (100_000 // len(piece)) + "\n" * 200
    for name, comment in [("a.py", "#"), ("a.js", "//"), ("a.rs", "//")]:
        assert kinds(name, f"{comment} TODO\n{line}") == ["todo"]
