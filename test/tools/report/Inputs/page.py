"""Reads and works the report's page as its user does."""
import json
from urllib.parse import urlencode

from browser import Browser

ROW_PIXELS = 19


def find(selector):
    return f"document.querySelector({json.dumps(selector)})"


def each(selector):
    return f"[...document.querySelectorAll({json.dumps(selector)})]"


class Page(Browser):
    def show(self, path, address="", **choices):
        self.open(path, address or "#" + urlencode(choices))
        self.wait_until("!document.body.hasAttribute('aria-busy')")

    def text(self, selector):
        return self.evaluate(find(selector) + ".textContent")

    def table(self):
        """Each row's name, and its figures by column and class, as in `self share`."""
        return dict(self.evaluate(each("#functions tr") + """.map((row) => [
            row.querySelector('.name').title,
            Object.fromEntries([...row.querySelectorAll('.figure > span')].map((span) => [
                [...span.parentNode.classList].pop() + ' ' + span.classList[0],
                span.textContent]))])"""))

    def listed(self, name):
        return dict(self.evaluate(each(f"#{name} li:not(.faint)") + """.map((item) => [
            item.querySelector('[title].name, .place').title,
            item.querySelector('.share').textContent])"""))

    def chosen(self):
        return self.evaluate(find("#chosen .name") + ".title")

    def choose(self, name, among="#functions"):
        self.click(f"{each(among + ' .name')}.find(({{title}}) => title === {json.dumps(name)})")

    def select(self, menu, label):
        self.evaluate(f"""{{
            const menu = {find(menu)};
            [...menu.options]
                .find(({{text}}) => text.startsWith({json.dumps(label)})).selected = true;
            menu.dispatchEvent(new Event('change'));
        }}""")

    def search(self, words):
        self.evaluate("document.activeElement.blur()")
        self.press("/")
        self.call("Input.insertText", text=words)
        self.wait_until(find("#matched") + ".textContent !== 'Searching…'")
        return self.text("#matched")

    def box_at(self, across, row):
        return self.evaluate(f"""{{
            const box = boxes.getBoundingClientRect();
            [box.x + box.width * {across}, box.y + {(row + 0.5) * ROW_PIXELS} - graph.scrollTop];
        }}""")

    def tooltip(self):
        return self.evaluate("tooltip.hidden ? null : [tooltip.firstChild.title, "
                             "...[...tooltip.children].slice(1).map((line) => line.textContent)]")

    def point(self, across, row):
        self.mouse("mouseMoved", *self.box_at(across, row))
        return self.tooltip()

    def click_box(self, across, row):
        self.drag(*[self.box_at(across, row)] * 2)

    def colour(self, across, row):
        return self.evaluate(f"""[...boxes.getContext('2d').getImageData(
            boxes.width * {across}, {row * ROW_PIXELS + 2} - graph.scrollTop, 1, 1).data]""")

    def row(self, row, steps=200):
        """The names and shares of a row's boxes, as pointing along it shows them."""
        return dict(self.evaluate(f"""Array.from({{length: {steps}}}, (_, step) => {{
            const box = boxes.getBoundingClientRect();
            boxes.dispatchEvent(new MouseEvent('mousemove', {{
                clientX: box.x + box.width * (step + 0.5) / {steps},
                clientY: box.y + {(row + 0.5) * ROW_PIXELS} - graph.scrollTop}}));
            return tooltip.hidden ? null :
                [tooltip.firstChild.title, tooltip.querySelector('strong').textContent];
        }}).filter(Boolean)"""))
