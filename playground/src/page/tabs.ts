/** ARIA's tabs pattern: one stop for Tab, and arrow keys between the tabs. */
import { byId } from "./dom.js";

export function wireTabs(list: Element, shown: () => void): void {
  const tabs = [...list.querySelectorAll<HTMLElement>("[role=tab]")];
  const select = (chosen: HTMLElement): void => {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", String(tab === chosen));
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")!).hidden = tab !== chosen;
    }
  };
  for (const [index, tab] of tabs.entries()) {
    tab.onclick = () => {
      select(tab);
      shown();
    };
    tab.onkeydown = (event) => {
      const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      tabs.at(next % tabs.length)!.focus();
      tabs.at(next % tabs.length)!.click();
    };
  }
  select(tabs[0]!);
}
