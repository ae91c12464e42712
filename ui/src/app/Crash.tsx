import { Component, type ReactNode } from "react";
import { Button, ErrorNotice, Page } from "@/components";

/** Keeps a screen that fails to draw from taking the sidebar and the stop with it. */
export class Crash extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page
        title="This screen could not be drawn"
        lead="The record is unharmed, and the stop still works."
        actions={
          <Button variant="primary" onClick={() => location.reload()}>
            Reload
          </Button>
        }
      >
        <ErrorNotice error={this.state.error} />
      </Page>
    );
  }
}
