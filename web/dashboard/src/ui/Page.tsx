import { type ReactNode, useEffect, useId } from "react";

interface PageProps {
  title: string;
  /** A link to the page above this one. */
  parent?: ReactNode;
  badges?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Toolcrib`;
  }, [title]);
}

export function Page({ title, parent, badges, description, actions, children }: PageProps) {
  useTitle(title);
  return (
    <div className="page">
      <header className="page-header">
        <div className="grow">
          <div className="page-title">
            {parent && <span className="page-parent">{parent}</span>}
            <h1>{title}</h1>
            {badges}
          </div>
          {description && <p className="muted clamp">{description}</p>}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </header>
      {children}
    </div>
  );
}

interface SectionProps {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** Without a card around it, for a table or a part of a dialog. */
  plain?: boolean;
  children?: ReactNode;
}

export function Section({ title, description, actions, plain, children }: SectionProps) {
  const id = useId();
  return (
    <section className={plain ? "stack" : "card stack"} aria-labelledby={id}>
      <div className="section-header">
        <div className="grow">
          <h2 id={id}>{title}</h2>
          {description && <p className="muted">{description}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Labelled values. Those that are empty are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of).map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}
