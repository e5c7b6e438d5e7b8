import pytest

from gate_check.base.structs import Struct, field


class Basket(Struct):
    owner: str
    size: int = 3
    items: list[str] = field(default_factory=list)


def test_fields_are_given_in_order_or_by_name():
    basket = Basket("a", items=["pear"])
    assert (basket.owner, basket.size, basket.items) == ("a", 3, ["pear"])


def test_instances_share_no_made_default():
    Basket("a").items.append("pear")
    assert Basket("b").items == []


@pytest.mark.parametrize(
    ("values", "named"),
    [((), {}), (("a", 1, [], 2), {}), (("a",), {"owner": "b"}), (("a",), {"colour": "red"})],
    ids=["missing", "too-many", "twice", "unknown"],
)
def test_wrong_arguments_are_refused(values, named):
    with pytest.raises(TypeError, match="Basket"):
        Basket(*values, **named)


def test_a_changed_copy_leaves_the_original_alone():
    basket = Basket("a", 5)
    copy = basket._replace(owner="b")
    assert (basket.owner, copy.owner, copy.size) == ("a", "b", 5)
    with pytest.raises(TypeError):
        basket._replace(colour="red")
