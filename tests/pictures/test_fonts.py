import io

import pytest
from matplotlib import font_manager

from dtcore.pictures import fonts
from tests.pictures.geometry import assert_tidy, words
from tests.pictures.samples import named

MELON = named("纹理", ["清晰", "稍糊", "模糊得几乎看不出任何纹理的那一种西瓜"], ("否", "是"), "好瓜")


@pytest.fixture
def cjk_font():
    if not any("NotoSansCJK" in file for file in font_manager.findSystemFonts()):
        pytest.skip("needs Debian's fonts-noto-cjk")


# matplotlib warns of each glyph that it lacks. Its older versions also make pyparsing warn.
@pytest.mark.filterwarnings("error", "ignore:.* deprecated - use")
@pytest.mark.parametrize("format", ["png", "svg", "pdf"])
def test_chinese_is_drawn_even_if_the_font_came_after_matplotlibs_list(cjk_font, monkeypatch, format):
    known = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", known)
    figure = MELON.plot(io.BytesIO(), format=format)
    assert {"纹理", "清晰", "好瓜", "是"} <= set(words(figure))
    assert_tidy(figure.axes[0])


@pytest.mark.skipif(not hasattr(font_manager, "FontPath"), reason="needs matplotlib 3.11")
def test_chinese_gets_chinese_forms(cjk_font):
    file = MELON.plot().axes[0].texts[0].get_fontproperties().get_file()
    assert "SC" in font_manager.get_font(file).family_name


def test_without_a_font_one_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(fonts, "_installed", list)
    with pytest.warns(UserWarning, match="apt install fonts-noto-cjk") as caught:
        figure = MELON.plot(io.BytesIO())
    assert len(caught) == 1
    assert r"\u7eb9\u7406" in words(figure)
    assert_tidy(figure.axes[0])
