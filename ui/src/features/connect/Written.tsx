import { useCall } from "@/backend";
import { Card, LinkButton, Loaded, Page } from "@/components";
import { paths } from "@/paths";
import { SecretsCard } from "../drills/Secrets";
import styles from "./Connect.module.css";

export function Written({ path }: { path: string }) {
  return (
    <Loaded query={useCall("open_drill", { path })}>
      {({ text }) => (
        <Page
          title="Your drill is ready"
          lead={
            <>
              It is in <code>{path}</code>. Read it before you commit it: a secret in a command or
              an address is taken out only if it looks like one.
            </>
          }
          actions={
            <>
              <LinkButton to={paths.editDrill(path)}>Edit</LinkButton>
              <LinkButton variant="primary" to={paths.checklist({ path })}>
                Begin checklist
              </LinkButton>
            </>
          }
        >
          <SecretsCard path={path} />
          <Card>
            <pre className={styles.file}>{text}</pre>
          </Card>
        </Page>
      )}
    </Loaded>
  );
}
