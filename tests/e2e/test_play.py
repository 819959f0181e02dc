"""Playing by hand in a browser."""

from playwright.sync_api import expect

from bandits.figures.kinds.play.game import Game
from support.figures import FigureDriver

PACKAGE_URL_PATTERN = "**/bandits.pack"


def block_python_download(page):
    """Keeps Python from loading until the function that this returns is called."""
    blocked_routes = []
    page.context.route(PACKAGE_URL_PATTERN, lambda route: blocked_routes.append(route))

    def release():
        while not blocked_routes:
            page.wait_for_timeout(50)
        blocked_routes.pop().continue_()

    return release


def expect_record(figure, game, arm, pulls):
    button = figure.root.get_by_role("button", name=f"Pull {'ABC'[arm]}")
    expect(button).to_contain_text(f"{Game(game).rewards[arm, :pulls].sum()} of {pulls} paid")


def test_a_whole_game_is_played_before_python_loads_and_its_link_restores_it(new_page, axe):
    page = new_page(viewport={"width": 360, "height": 740}, has_touch=True)
    release = block_python_download(page)
    page.goto("play/")
    figure = FigureDriver(page, "play")
    figure.root.get_by_role("button", name="Pull B").tap()
    expect_record(figure, 1, 1, 1)
    figure.click_button("New game")
    page.keyboard.type("123" * 5 + "a" * 30 + "C" * 9)  # the last four are too many
    for arm, pulls in enumerate([35, 5, 10]):
        expect_record(figure, 2, arm, pulls)
    expect(figure.root).to_contain_text("Working out how you did")
    release()
    played = {"game": 2, "pulls": "ABC" * 5 + "A" * 30 + "C" * 5}
    figure.assert_matches_cpython(**played)
    expect(figure.root.locator(".bf-machine-truth b")).to_have_text([f"{mean:.0%}" for mean in Game(2).means])
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert axe(page) == []

    page.wait_for_url(f"**#play={figure.view['link']}")
    second_page = new_page()
    release = block_python_download(second_page)
    second_page.goto(page.url)
    expect(second_page.locator("#play")).to_contain_text("Setting up the game")
    second_page.keyboard.press("1")  # must not overwrite the game in the link
    release()
    FigureDriver(second_page, "play").assert_matches_cpython(**played)


def test_quick_keys_all_count_and_typing_is_not_playing(new_page, axe):
    page = new_page(color_scheme="dark")
    page.goto("play/")
    figure = FigureDriver(page, "play").wait_for_state()
    page.keyboard.type("1231")
    figure.expand_section("Choose a game").enter_text("Game number", "").wait_for_state("error")
    figure.root.get_by_role("textbox", name="Game number").press_sequentially("123")
    assert figure.settings == {"game": 1, "pulls": "ABCA"}
    page.keyboard.press("Enter")
    figure.assert_matches_cpython(game=123, pulls="")
    figure.click_button("Pull A")
    page.keyboard.type("23" * 20)
    figure.assert_matches_cpython(game=123, pulls="A" + "BC" * 20)
    expect_record(figure, 123, 2, 20)
    assert axe(page) == []
    for _ in range(5):
        figure.click_button("New game")
    figure.assert_matches_cpython(game=128, pulls="")
