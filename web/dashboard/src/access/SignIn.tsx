import { api } from "../api/client";
import { Form } from "../form/Form";
import { TextField } from "../form/inputs";
import { useForm } from "../form/useForm";
import { Button } from "../ui/Button";

export function SignIn({ email = "" }: { email?: string }) {
  const form = useForm({ email, password: "" }, (body) => api.POST("/api/v1/session", { body }));
  return (
    <Form
      form={form}
      footer={
        <Button type="submit" variant="primary" busy={form.pending}>
          Sign in
        </Button>
      }
    >
      <TextField bind={form.fields.at("email")} label="Email" type="email" autoComplete="username" required />
      <TextField
        bind={form.fields.at("password")}
        label="Password"
        type="password"
        autoComplete="current-password"
        required
      />
    </Form>
  );
}
