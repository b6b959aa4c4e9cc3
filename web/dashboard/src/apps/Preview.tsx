import { useEffect, useState } from "react";
import type { Schemas } from "../api/types";
import { TextControl } from "../form/inputs";
import { Disclosure } from "../ui/Disclosure";
import { Section } from "../ui/Page";
import { ErrorNotice } from "../ui/states";

const container = "widget-preview";

function useWidget(publicKey: string) {
  const [widget, setWidget] = useState<Toolcrib.Page>();
  const [error, setError] = useState<Error | null>(null);
  useEffect(() => {
    const script = Object.assign(document.createElement("script"), { src: "/widget.js" });
    Object.assign(script.dataset, { app: publicKey, container: `#${container}` });
    const loading = new Promise<Toolcrib.Page>((resolve) => script.addEventListener("load", () => resolve(Toolcrib)));
    script.addEventListener("error", () => setError(new Error("the widget could not be loaded")));
    document.head.append(script);
    void loading.then(setWidget);
    return () => {
      script.remove();
      void loading.then((loaded) => loaded.destroy());
    };
  }, [publicKey]);
  return { widget, error };
}

/** The real widget, with the appearance as it is typed. */
export function Preview({ publicKey, appearance = {} }: { publicKey: string; appearance?: Schemas["Appearance"] }) {
  const { widget, error } = useWidget(publicKey);
  const [typed, setTyped] = useState("");
  const token = typed.trim();
  const { title, greeting, accent, theme } = appearance;
  useEffect(() => widget?.configure({ title, greeting, accent, theme }), [widget, title, greeting, accent, theme]);
  useEffect(() => widget?.identify(token || null), [widget, token]);
  return (
    <aside className="aside" aria-label="Preview">
      <Section title="Live preview" description="The real widget. Its tools run for real.">
        <ErrorNotice error={error} />
        <div id={container} className="widget-preview" />
        <Disclosure title="Sign in as a visitor">
          <TextControl
            label="Identity token"
            code
            type="password"
            autoComplete="new-password"
            text={typed}
            onText={setTyped}
          />
        </Disclosure>
      </Section>
    </aside>
  );
}
