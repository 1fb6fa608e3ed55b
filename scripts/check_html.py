#!/usr/bin/env python3
"""Test the HTML report in headless Chromium, as a reader would use it. The arguments are those of `unittest`.

Needs the `playwright` package, Chromium, and the binary that LAUNCHLINT names (by default, the debug build).
"""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

from playwright.sync_api import Browser, Locator, expect

from browser import chromium

ROOT = Path(__file__).resolve().parent.parent
LAUNCHLINT = Path(os.environ.get("LAUNCHLINT", ROOT / "target/debug/launchlint")).resolve()
PORT = ROOT / "fixtures/tidepool"
COMPARE = ("compare", "cuda", "sycl")
KERNEL = "__global__ void k() {}\n"

# The least contrast of any text, with translucent backgrounds laid over each other on a canvas.
LEAST_CONTRAST = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const linear = [...canvas.getImageData(0, 0, 1, 1).data].map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
  };
  const behind = (node) => {
    if (node !== document.body) behind(node.parentElement);
    return luminance(getComputedStyle(node).backgroundColor);
  };
  const hasText = (node) => [...node.childNodes].some((it) => it instanceof Text && it.data.trim());
  const shown = [...document.body.querySelectorAll("*")].filter((it) => it.checkVisibility() && hasText(it));
  return Math.min(...shown.map((node) => {
    const ratio = behind(node) / luminance(getComputedStyle(node).color);
    return Math.max(ratio, 1 / ratio);
  }));
}"""


class ReportTest(unittest.TestCase):
    """Every test also fails if the page throws, logs or fetches anything."""

    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = cls.enterClassContext(chromium())
        expect.set_options(timeout=10_000)

    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.file = self.scratch / "report.html"
        permissions = ["clipboard-read", "clipboard-write"]
        context = self.browser.new_context(viewport={"width": 1280, "height": 800}, permissions=permissions)
        self.addCleanup(context.close)
        context.set_default_timeout(10_000)
        self.page = context.new_page()
        self.noise: list[str] = []
        self.page.on("pageerror", lambda error: self.noise.append(error.message))
        self.page.on("console", lambda message: self.noise.append(message.text))
        self.page.on("request", lambda it: None if it.is_navigation_request() else self.noise.append(it.url))
        self.rows = self.page.locator("summary")
        self.opened = self.page.locator("details[open]")
        self.heading = self.page.locator(".count h2")

    def tearDown(self) -> None:
        self.assertEqual(self.noise, [])

    def project(self, files: dict[str, str]) -> Path:
        for name, text in files.items():
            path = self.scratch / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return self.scratch / "project"

    def open(self, address: str = "", *arguments: str, project: Path = PORT) -> None:
        done = subprocess.run([LAUNCHLINT, *arguments, "--format", "html"], cwd=project, capture_output=True)
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.file.write_bytes(done.stdout)
        self.page.goto("about:blank")
        self.visit(address)

    def visit(self, address: str) -> None:
        self.page.goto(f"{self.file.as_uri()}#{address}")

    def row(self, text: str) -> Locator:
        return self.rows.filter(has_text=text)

    def copied(self, part: Locator) -> str:
        part.evaluate("(node) => getSelection().selectAllChildren(node)")
        self.page.keyboard.press("ControlOrMeta+c")
        return str(self.page.evaluate("navigator.clipboard.readText()"))


class Overview(ReportTest):
    def test_the_first_screen_says_where_the_project_stands(self) -> None:
        self.open()
        expect(self.page.locator("h1")).to_have_text("tidepool")
        expect(self.page.locator("#command")).to_have_text("launchlint --format html")
        expect(self.page.locator(".devices tr", has_text="intel-gen9").locator("td a")).to_have_text(["13", "4", "3"])
        for ranking, worst in zip(self.page.locator(".ranking").all(), ("sycl/", "cuda/render/shade.cu"), strict=True):
            expect(ranking.locator("tbody th").first).to_have_text(worst)
            expect(ranking.locator("tbody th").first).to_be_in_viewport()

    def test_each_number_leads_to_that_many_rows(self) -> None:
        for address, arguments in (("", ()), ("overview?path=sycl&device=intel-iris-xe", ()), ("", COMPARE)):
            self.open(address, *arguments)
            read = "(links) => links.map((link) => [link.hash.slice(1), parseInt(link.textContent)])"
            numbers = self.page.locator("td a, a.stat").evaluate_all(read)
            self.assertGreater(len(numbers), 15)
            for target, count in numbers:
                self.visit(target)
                expect(self.rows, target).to_have_count(count)

    def test_the_map_is_sized_by_launches_and_leads_into_folders(self) -> None:
        self.open()
        self.page.locator(".map a", has_text="contrib/sycl/").click(position={"x": 8, "y": 8})
        expect(self.page.locator("#path")).to_have_value("contrib/sycl")
        expect(self.page.locator(".map .fits")).to_have_text("probes.cpp")
        expect(self.page.locator(".map .unchecked")).to_have_text("kelp.cpp")
        two, one = self.page.locator(".map a").evaluate_all("(all) => all.map((a) => a.offsetWidth * a.offsetHeight)")
        self.assertAlmostEqual(two / one, 2, delta=0.05)

    def test_doubt_does_not_look_clean(self) -> None:
        self.open("launches?state=unchecked", "launches")
        expect(self.rows.locator(".badge")).to_have_text(["kernel not read", "size unknown", "size unknown"])
        self.row("sway").click()
        expect(self.opened).to_contain_text("is not followed")

    def test_a_project_with_no_launches_says_so(self) -> None:
        self.open(project=self.project({"a.cpp": "int main() {}\n"}))
        expect(self.page.locator("main")).to_have_text("No launches were found in these files.")


class Addresses(ReportTest):
    def test_back_forward_and_reload_apply_the_filters_that_they_show(self) -> None:
        def shows(search: str, device: str, rule: str, rows: int) -> None:
            for name, value in (("q", search), ("device", device), ("rule", rule)):
                expect(self.page.locator(f"#{name}")).to_have_value(value)
            expect(self.rows).to_have_count(rows)

        self.open("findings")
        self.page.select_option("#rule", "oversized-work-group")
        self.page.select_option("#device", "intel-iris-xe")
        self.page.locator("#q").press_sequentially("waves.cpp")
        steps = [("", "", "", 5), ("", "", "oversized-work-group", 4), ("", "intel-iris-xe", "oversized-work-group", 2)]
        steps.append(("waves.cpp", "intel-iris-xe", "oversized-work-group", 1))
        self.page.reload()
        for step in reversed(steps[1:]):
            shows(*step)
            self.page.go_back()
        for step in steps[:-1]:
            shows(*step)
            self.page.go_forward()
        shows(*steps[-1])

    def test_an_open_row_is_part_of_the_address(self) -> None:
        for view, arguments in (("findings", ()), ("launches", ()), ("pairs", COMPARE)):
            self.open(view, *arguments)
            first, second = self.rows.all_text_contents()[:2]
            self.rows.nth(0).click()
            self.rows.nth(1).click()
            self.page.reload()
            expect(self.opened.locator("summary")).to_have_text(second)
            self.page.go_back()
            expect(self.opened.locator("summary")).to_have_text(first)
            self.page.go_back()
            expect(self.opened).to_have_count(0)

    def test_a_copied_link_outlasts_other_edits_and_says_when_its_finding_is_gone(self) -> None:
        project = Path(shutil.copytree(PORT, self.scratch / "elsewhere"))
        self.open("findings?q=race")
        self.rows.click()
        self.page.get_by_role("button", name="Copy link").click()
        expect(self.opened.locator("button")).to_have_text("Copied")
        address = self.page.evaluate("navigator.clipboard.readText()").partition("#")[2]

        source = project / "sycl/solver/shore.cpp"
        source.write_text("// Two more\n// lines.\n" + source.read_text())
        (project / "cuda/solver/waves.cu").unlink()
        self.open(address, project=project)
        expect(self.opened).to_contain_text("sycl/solver/shore.cpp:11")
        source.unlink()
        self.open(address, project=project)
        expect(self.page.locator(".notice")).to_contain_text("is not in this report")

    def test_a_damaged_address_still_gives_a_page(self) -> None:
        self.open("constructor?%zz")
        expect(self.page.locator(".map")).to_be_visible()
        self.visit("findings?sort=toString&level=constructor")
        expect(self.heading).to_have_text("0 of 5 findings")
        self.page.get_by_role("link", name="Clear filters").click()
        expect(self.rows).to_have_count(5)


class Filters(ReportTest):
    def test_search_finds_files_kernels_rules_and_lines_in_any_case(self) -> None:
        self.open("findings")
        searches = {
            "SHORE.CPP": ["sycl/solver/shore.cpp:9"],
            "Spread cuda": ["cuda/solver/waves.cu:24"],
            "Local-Memory-Race": ["sycl/solver/shore.cpp:9"],
            "dpct1049 render": ["cuda/render/shade.cu:15", "sycl/render/shade.cpp:7"],
            "waves.cu:24": ["cuda/solver/waves.cu:24"],
            "/builds/tidepool/cuda/solver/waves.cu:24:18:": ["cuda/solver/waves.cu:24"],
            "waves.cu:1": ["cuda/solver/waves.cu:24"],
            "waves.cu:2": [],
        }
        for search, places in searches.items():
            self.page.fill("#q", search)
            expect(self.rows.locator(".where"), search).to_have_text(places)

    def test_a_folder_means_that_folder_and_counts_follow(self) -> None:
        self.open("launches")
        self.page.locator("#path").press_sequentially("sycl/")
        expect(self.heading).to_have_text("8 of 20 launches")
        expect(self.page.locator("nav a")).to_have_text(["Overview", "Findings 3", "Launches 8", "Files 3"])
        expect(self.page.locator("#state option")).to_have_text(["any", "too large (2)", "not checked (1)", "fits (5)"])
        self.page.locator("#path").press_sequentially("sol\n")
        expect(self.heading).to_have_text("0 of 20 launches")

    def test_a_device_that_was_not_checked_is_not_offered(self) -> None:
        project = self.project({"a.cu": KERNEL + "void run() { k<<<1, 2048>>>(); }\n"})
        self.open("findings?device=amd-cdna", project=project)
        expect(self.page.locator("#device")).to_contain_text("nvidia")
        expect(self.page.locator("#device")).not_to_contain_text("amd")
        expect(self.page.locator(".notice:visible")).to_contain_text("amd-cdna was not checked")
        expect(self.rows).to_have_count(1)

    def test_lists_sort(self) -> None:
        self.open("launches?path=cuda/solver")
        self.page.select_option("#sort", "kernel")
        expect(self.rows.locator(".name")).to_have_text(
            ["damp", "drain", "raise_tide", "reflect", "seed_rocks", "spread"]
        )
        self.page.select_option("#sort", "size")
        expect(self.rows.locator(".name")).to_have_text(
            ["spread", "reflect", "drain", "raise_tide", "damp", "seed_rocks"]
        )
        self.visit("files?path=contrib")
        expect(self.page.locator("tbody th").first).to_contain_text("kelp.cpp")
        self.page.click("#sort-launches")
        expect(self.page.locator("tbody th").first).to_contain_text("probes.cpp")


class LongLists(ReportTest):
    def setUp(self) -> None:
        super().setUp()
        files = {f"f{n:03}.cu": KERNEL + f"void run{n}() {{\n" + "k<<<1, 64>>>();\n" * 3 + "}\n" for n in range(400)}
        self.open("launches", project=self.project(files))

    def test_one_key_reaches_the_end(self) -> None:
        self.assertLess(self.rows.count(), 200)
        self.page.keyboard.press("End")
        expect(self.row("f399.cu:5")).to_be_in_viewport()
        # Here rows are taller than the room that was kept for them.
        self.page.set_viewport_size({"width": 320, "height": 640})
        self.page.click("#tab-files")
        self.page.keyboard.press("End")
        expect(self.page.get_by_role("link", name="f399.cu", exact=True)).to_be_in_viewport()

    def test_a_place_far_down_survives_back_reload_and_a_link(self) -> None:
        self.page.mouse.wheel(0, 35_000)
        row = self.row("f203.cu:4")
        row.click()
        address = self.page.url.partition("#")[2]
        self.page.click("#tab-overview")
        expect(self.page.locator(".map")).to_be_in_viewport()
        self.page.go_back()
        expect(row).to_be_in_viewport()
        self.page.reload()
        expect(row).to_be_in_viewport()
        self.page.goto("about:blank")
        self.visit(address)
        expect(row).to_be_focused()
        expect(row).to_be_in_viewport()


class Pairs(ReportTest):
    def test_each_pair_says_how_it_stands_and_is_filtered_by_that(self) -> None:
        self.open("pairs", *COMPARE)
        expect(self.heading).to_have_text("8 pairs, 1 with no partner")
        states = {
            "same": ("clear_frame", "same"),
            "differs": ("reflect", "barrier"),
            "uncompared": ("add_foam", "not compared: "),
            "unpaired": ("seed_rocks", "has no partner in the port"),
        }
        expect(self.row("damp").locator(".badge")).to_have_text("differs")
        for state, (kernel, words) in states.items():
            self.page.select_option("#state", state)
            expect(self.row(kernel)).to_contain_text(words)
            expect(self.rows.locator(f".badge:not(.{state})")).to_have_count(0)

    def test_a_harmless_difference_and_a_repeated_launch_are_told(self) -> None:
        original = (PORT / "cuda/solver/waves.cu").read_text()
        original += "void step_tide_again(float *depth, int cells) {\n"
        original += "  raise_tide<<<(cells + 255) / 256, 256>>>(depth, 0.1f, cells);\n}\n"
        port = (PORT / "sycl/solver/waves.cpp").read_text().replace("256", "128").replace("255", "127")
        port = port.replace("step_tide", "flood")
        self.open("pairs?state=harmless", *COMPARE, project=self.project({"cuda/a.cu": original, "sycl/a.cpp": port}))
        self.row("raise_tide").click()
        expect(self.opened.locator(".badge")).to_contain_text(["differs harmlessly", "note"])
        expect(self.opened).to_contain_text("The port also stands for")

    def test_the_differing_lines_lie_side_by_side(self) -> None:
        self.open("pairs?rule=lost-barrier", *COMPARE)
        self.rows.click()
        sides = self.opened.locator(".sides").first.locator("> div")
        expect(sides.first.locator("mark").first).to_contain_text("__syncthreads")
        expect(sides.last).to_contain_text("sycl/solver/shore.cpp")
        original, port = sides.evaluate_all("(sides) => sides.map((side) => side.getBoundingClientRect().toJSON())")
        self.assertEqual(original["top"], port["top"])
        self.assertLess(original["right"], port["left"])


class Reading(ReportTest):
    def test_a_finding_shows_its_code_its_witness_and_its_fix(self) -> None:
        self.open("findings?rule=local-memory-race")
        self.rows.click()
        expect(self.opened.locator("mark", has_text="staged[255 - i]")).to_be_visible()
        expect(self.opened.locator(".label", has_text=re.compile(r"work-item \d+ writes"))).to_be_visible()
        expect(self.opened.locator("ins")).to_contain_text("barrier")

    def test_copied_text_keeps_its_spaces_and_leaves_out_our_notes(self) -> None:
        lines = ["void run() {", "\tint  size =  2048;", "", "    k<<<1,   size>>>();", "}"]
        self.open("findings", project=self.project({"a.cu": KERNEL + "\n".join(lines) + "\n"}))
        self.rows.click()
        self.assertEqual(self.copied(self.opened.locator("pre").first).splitlines()[1:], lines)
        self.assertRegex(self.copied(self.rows), r"error\s+k is launched .*\s+a\.cu:5 · oversized-work-group")

    def test_the_users_text_is_never_markup(self) -> None:
        markup = "<u>x</u></script><!-- {json} &amp;"
        project = self.project({"<u> &?#%/a.cu": KERNEL + f'void run() {{ k<<<1, 2048>>>("{markup}"); }}\n'})
        self.open("", f"-DX={markup}", project=project)
        expect(self.page.locator("#command")).to_contain_text(markup)
        self.page.locator(".ranking tbody th a").last.click()
        expect(self.page.locator("#path")).to_have_value("<u> &?#%/a.cu")
        self.rows.click()
        expect(self.opened.locator("pre").first).to_contain_text(markup)
        expect(self.page.locator("u")).to_have_count(0)

    def test_the_keyboard_is_enough(self) -> None:
        self.open("findings")
        self.page.keyboard.press("/")
        self.page.keyboard.type("spread")
        expect(self.rows).to_have_count(2)
        self.page.focus("#sort")
        self.page.keyboard.press("ArrowDown")
        expect(self.page).to_have_url(re.compile("sort=file"))
        self.page.keyboard.press("Tab")
        self.page.keyboard.press("Enter")
        expect(self.opened.locator("summary")).to_be_focused()
        self.page.keyboard.press("Space")
        expect(self.opened).to_have_count(0)

    def test_every_view_fits_a_phone_and_has_contrast_in_light_and_dark(self) -> None:
        self.page.set_viewport_size({"width": 320, "height": 640})
        backgrounds = set()
        for arguments, views in (((), ("overview", "findings", "launches", "files")), (COMPARE, ("overview", "pairs"))):
            self.open("", *arguments)
            for view in views:
                self.page.click(f"#tab-{view}")
                if self.rows.count():
                    self.rows.first.click()
                self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 320, view)
                for scheme in ("light", "dark"):
                    self.page.emulate_media(color_scheme=scheme)
                    backgrounds.add(self.page.evaluate("getComputedStyle(document.body).backgroundColor"))
                    self.assertGreaterEqual(self.page.evaluate(LEAST_CONTRAST), 4.5, (view, scheme))
        self.assertEqual(len(backgrounds), 2)


if __name__ == "__main__":
    unittest.main()
