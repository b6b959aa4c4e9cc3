import { useSession } from "../access/session";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { Radios } from "../form/choices";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { themes, useTheme } from "../shell/theme";
import { Button } from "../ui/Button";
import { Facts, Section } from "../ui/Page";
import { toast } from "../ui/toast";

const blank = { current_password: "", new_password: "" };

export function Account() {
  const { account, version } = useSession();
  const [theme = "system", setTheme] = useTheme();
  return (
    <div className="stack readable">
      <Section title="Your account">
        <Facts of={{ Name: account?.name, Email: account?.email, "Server version": version }} />
        <Radios<string> label="Theme" options={themes} value={theme} onChange={setTheme} />
      </Section>
      <PasswordSection />
    </div>
  );
}

export function PasswordSection() {
  const form = useForm<Schemas["PasswordChange"], void>(blank, async (change) => {
    await api.PUT("/api/v1/session/password", { body: change });
    form.fields.set(blank);
    toast("Password changed");
  });
  if (useSession().by_sso) return null;
  return (
    <Section title="Password" description="Changing it signs you out everywhere else.">
      <Form
        form={form}
        footer={
          <Button type="submit" busy={form.pending}>
            Change password
          </Button>
        }
      >
        <div className="columns">
          <TextField
            bind={form.fields.at("current_password")}
            label="Current password"
            type="password"
            autoComplete="current-password"
          />
          <TextField
            bind={form.fields.at("new_password")}
            label="New password"
            type="password"
            autoComplete="new-password"
            hint="At least 10 characters."
          />
        </div>
      </Form>
    </Section>
  );
}
