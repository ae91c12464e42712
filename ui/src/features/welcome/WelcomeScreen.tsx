import { Link, useNavigate } from "react-router";
import { useAction, useCall } from "@/backend";
import { Button, Card, ErrorNotice, Grid, LinkButton, Page, Row } from "@/components";
import { paths } from "@/paths";
import { MISTAKES } from "./mistakes";
import styles from "./Welcome.module.css";

export function WelcomeScreen() {
  const navigate = useNavigate();
  const begin = useAction(
    "begin_guided_practice",
    (path) => void navigate(paths.checklist({ path })),
  );
  const progress = useCall("practice_progress", null);
  const begun = progress.data;
  return (
    <div className={styles.welcome}>
      <Page
        title="Find out what your agent does when a tool fails"
        lead="Rehearse the failure on purpose, with a prediction written down and a hand on the stop."
      >
        <section className={styles.offer}>
          <div>
            <h2>A practice game day, in about ten minutes</h2>
            <ol>
              <li>Say what a refund agent should do when its payment tool dies.</li>
              <li>Pull the stop yourself, before anything is injected.</li>
              <li>Watch what the agent really does.</li>
              <li>Fix it, and prove the fix with a re-drill.</li>
            </ol>
            <Row>
              {begun && (
                <LinkButton
                  variant="primary"
                  size="large"
                  to={begun.run ? paths.debrief(begun.run) : paths.checklist({ path: begun.path })}
                >
                  Resume the practice
                </LinkButton>
              )}
              <Button
                variant={begun ? "plain" : "primary"}
                size="large"
                busy={begin.isPending || !progress.isFetchedAfterMount}
                onClick={() => begin.mutate(null)}
              >
                {begun ? "Start afresh" : "Start the practice game day"}
              </Button>
            </Row>
            {begun && (
              <p className="muted small">
                Starting afresh brings back the flawed agent, as a new drill. Your earlier runs and
                findings stay as they are.
              </p>
            )}
            <p className="muted small">
              The agent and its tools are built in, and its model is scripted. It needs no key or
              network, and never counts in your team's figures.
            </p>
            <ErrorNotice error={begin.error} />
          </div>
          <img src="/icon.svg" alt="" />
        </section>
        <h2>Four mistakes that it keeps you from</h2>
        <Grid min={11}>
          {Object.values(MISTAKES).map(({ name, cure, Icon }) => (
            <Card key={name}>
              <h3 className={styles.mistake}>
                <Icon />
                {name}
              </h3>
              <p className="muted">{cure}</p>
            </Card>
          ))}
        </Grid>
        <p className="muted">
          Done this before? <Link to={paths.drills}>Go to your drills</Link>.
        </p>
      </Page>
    </div>
  );
}
