import {
  Bell,
  BookOpen,
  Calendar,
  CreditCard,
  FileText,
  Globe,
  List,
  type LucideIcon,
  Mail,
  Package,
  Receipt,
  Search,
  ShoppingCart,
  Truck,
  User,
  Wrench,
} from "lucide-react";
import type { Schemas } from "../../api/types";
import { SelectField } from "../../form/choices";
import { TextField } from "../../form/inputs";
import { Lens } from "../../form/lens";
import { humanise } from "../../lib/format";
import { Section } from "../../ui/Page";

const icons: Record<string, LucideIcon> = {
  bell: Bell,
  book: BookOpen,
  calendar: Calendar,
  card: CreditCard,
  cart: ShoppingCart,
  file: FileText,
  globe: Globe,
  list: List,
  mail: Mail,
  package: Package,
  receipt: Receipt,
  search: Search,
  truck: Truck,
  user: User,
};

const ownSvg = "svg";
const blankSvg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">\n</svg>';
const visibilities = { hidden: "Hidden", status: "A status line", full: "Full detail" };

export function WidgetSection({ widget, name }: { widget: Lens<Schemas["Widget"]>; name: string | undefined }) {
  const icon = widget.at("icon");
  const { icon: chosen = "", label, status, visibility } = widget.value ?? {};
  const isSvg = chosen.includes("<");
  const choice = new Lens(isSvg ? ownSvg : icon.value, icon.update);
  const names = Object.keys(icons);
  const Icon = Object.hasOwn(icons, chosen) ? (icons[chosen] as LucideIcon) : Wrench;
  return (
    <Section title="Widget" description="What the person in a chat sees while the tool runs.">
      <div className="columns">
        <SelectField
          bind={widget.at("visibility")}
          label="Widget visibility"
          options={visibilities}
          fallback="status"
        />
        <SelectField
          bind={choice}
          label="Icon"
          unset="Default"
          options={{ ...Object.fromEntries(names.map((name) => [name, humanise(name)])), [ownSvg]: "Your own SVG" }}
          onChange={(name) => icon.set(name === ownSvg ? blankSvg : name)}
        />
      </div>
      {isSvg && <TextField bind={icon} label="SVG" code rows={3} />}
      <div className="columns">
        <TextField bind={widget.at("label")} label="Label" placeholder={name} />
        <TextField bind={widget.at("status")} label="Status line" placeholder="Handling your request..." />
      </div>
      {visibility !== "hidden" && (
        <div className="row inset">
          {/* As an image, an SVG can run no script. */}
          {isSvg ? (
            <img src={`data:image/svg+xml,${encodeURIComponent(chosen)}`} alt="" width={16} height={16} />
          ) : (
            <Icon />
          )}
          <span className="strong truncate">{label ?? name}</span>
          <span className="grow muted truncate">{status ?? "Handling your request..."}</span>
          <span className="hint">Preview</span>
        </div>
      )}
    </Section>
  );
}
