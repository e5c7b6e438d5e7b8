"""Which files are tests, by their paths."""

import pytest

from gate_check.runners.file_roles import Role, role_of

NAMES = {
    Role.TEST: """
        test_cart.py test_utils.py cart_test.py tests.py shop/tests.py shop/test_cart.py
        tests/test_utils.py src/shop/tests/test_cart.py testing/test_mark.py
        tornado/test/web_test.py pkg/cart/cart_test.go main_test.go src/cart.test.ts
        src/pages/cart.spec.jsx test.js test/cart.js packages/core/test/cart.mjs
        src/pages/__tests__/deep/cart.tsx tests/cart.rs crates/a/tests/it/main.rs
        src/test/java/shop/CartTest.java app/src/androidTest/kotlin/CartTest.kt CartTest.java
        spec/models/cart_spec.rb spec/CartSpec.js Shop.Tests/CartTests.cs tests/Unit/CartTest.php
    """,
    Role.SUPPORT: """
        tests/helpers.py tests/data/cart.json test/helper.js test/fixtures/package.json
        tests/fixtures/test_sample.py src/__snapshots__/cart.test.ts.snap src/snapshots/cart.snap
        pkg/cart/testdata/in.txt tests/run.sh tests/common/mod.rs src/test/resources/cart.xml
        spec/support/login.rb spec/fixtures/cart.yml packages/core/test/data/cart.json
    """,
    Role.STEERS: """
        conftest.py src/shop/conftest.py pytest.ini .pytest.ini pytest.toml jest.config.js
        packages/a/vitest.config.mts vitest.workspace.ts playwright.config.ts karma.conf.js
        .mocharc.yml .taprc src/setupTests.ts jest.setup.js src/test/setup.ts __mocks__/fs.js
        sitecustomize.py src/sitecustomize.py .rspec spec/spec_helper.rb phpunit.xml.dist
        .config/nextest.toml noxfile.py tests/__init__.py pytest.py unittest/__init__.py
    """,
    Role.SHARED: """
        package.json packages/a/package.json e2e/package.json pyproject.toml setup.cfg tox.ini
        Makefile justfile Cargo.toml pom.xml app/build.gradle.kts vite.config.ts bunfig.toml
    """,
    Role.CHECK_SCRIPT: """
        check.py scripts/verify-output.sh checks/total.js run_tests.sh pkg/checks.py src/verify.py
        django/core/checks/urls.py src/jinja2/tests.py src/werkzeug/test.py shop/test_utils.py
        stats/t_test.py shop/ab_test.py
    """,
    None: """
        django/test/client.py django/test/__init__.py numpy/testing/utils.py src/spec/parser.py
        spec/parser.py openapi.spec.json app.spec spec/openapi.yaml Contest.java latest.js
        src/main/java/shop/ABTest.java src/main/java/shop/tests/Exam.java app/Models/LabTest.php
        docs/test_plan.md tests/README.md src/commands/test/index.ts src/pages/tests/index.tsx
        cmd/test/main.go src/cart/tests.rs src/tests/cart.rs shop/fixtures/products.json
        tracer/bootstrap/sitecustomize.py shop/pytest.py src/setup.ts setup.py checkout.py
        node_modules/a/test/a.js Shop.Tests/Shop.Tests.csproj
    """,
}


@pytest.mark.parametrize("role", NAMES)
def test_the_role_of_a_path(role):
    names = NAMES[role].split()
    assert {name: role_of(name) for name in names} == dict.fromkeys(names, role)
