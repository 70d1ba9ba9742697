import pytest

from arena import BadInput
from arena.config import load_config
from arena.registry.listing import listed_bots
from arena.web.practice.house import house_bots_for
from arena.web.site.manual import rules_page
from tests.support import write, write_config

HOUSE_RULE = '''
    import arena

    class House(arena.EthiopianCrazy):
        """Nobody may sing."""
        name = "{name}"
'''


def house_rule(folder, name):
    write(folder / "house.py", HOUSE_RULE.format(name=name))
    return load_config(write_config(folder, ["builtin:greedy"], variant="house.py"))


@pytest.mark.parametrize("name", ["ethiopian-crazy", "quiet"])
def test_a_house_rule_inherits_neither_the_rules_page_nor_the_practice_opponents(tmp_path, name):
    terms = house_rule(tmp_path, name).terms
    assert "Nobody may sing." in rules_page(terms).html
    assert house_bots_for(terms) == ["random"]


def test_a_config_may_list_the_house_bots_only_for_a_house_rule_that_keeps_the_name(tmp_path):
    assert [bot.name for bot in listed_bots(house_rule(tmp_path, "ethiopian-crazy"))] == ["greedy"]
    with pytest.raises(BadInput, match="builtin:greedy cannot play quiet"):
        listed_bots(house_rule(tmp_path, "quiet"))
