import { useQuery } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { BookOpen, Bot, Boxes, type LucideIcon, Workflow, Wrench } from "lucide-react";
import { type KeyboardEvent, useId, useState } from "react";
import { agentsQuery, toolboxesQuery, toolsQuery } from "../api/queries";
import { summariesQuery } from "../knowledge/knowledge";
import { matches } from "../lib/format";
import { Dialog } from "../ui/Dialog";
import { workflowsQuery } from "../workflows/workflows";
import { navigation } from "./navigation";

interface Place {
  to: string;
  label: string;
  icon: LucideIcon;
}

const placesOf = (objects: { name: string }[] | undefined, path: string, icon: LucideIcon): Place[] =>
  objects?.map(({ name }) => ({ to: `${path}/${name}`, label: name, icon })) ?? [];

/** Goes to a page or an object by its name. */
export function Palette({ onClose }: { onClose(): void }) {
  const id = useId();
  const navigate = useNavigate();
  const [search, setSearch] = useState("");
  const [active, setActive] = useState(0);
  const places = [
    ...navigation.flatMap((group): readonly Place[] => group.pages),
    ...placesOf(useQuery(agentsQuery).data, "/agents", Bot),
    ...placesOf(useQuery(toolboxesQuery).data, "/toolboxes", Boxes),
    ...placesOf(useQuery(toolsQuery).data, "/tools", Wrench),
    ...placesOf(useQuery(workflowsQuery).data, "/workflows", Workflow),
    ...placesOf(useQuery(summariesQuery).data, "/knowledge", BookOpen),
  ]
    .filter((place) => matches(search, place.label))
    .slice(0, 10);

  function go(place: Place | undefined) {
    if (!place) return;
    onClose();
    void navigate({ to: place.to, params: {} });
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: places.length - 1, Enter: 0 }[event.key];
    if (step === undefined || places.length === 0) return;
    event.preventDefault();
    if (event.key === "Enter") go(places[active]);
    else setActive((active + step) % places.length);
  }

  return (
    <Dialog title="Go to" onClose={onClose}>
      <input
        role="combobox"
        aria-label="Page, tool or agent"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={places[active] && `${id}-${active}`}
        placeholder="Page, tool or agent"
        value={search}
        onKeyDown={onKeyDown}
        onChange={(event) => {
          setSearch(event.target.value);
          setActive(0);
        }}
      />
      <div id={id} role="listbox" aria-label="Places" className="palette">
        {places.map((place, index) => (
          <button
            key={place.to}
            id={`${id}-${index}`}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onClick={() => go(place)}
          >
            <place.icon /> <span className="truncate">{place.label}</span>
          </button>
        ))}
        {places.length === 0 && <p className="muted">Nothing has that name.</p>}
      </div>
    </Dialog>
  );
}
