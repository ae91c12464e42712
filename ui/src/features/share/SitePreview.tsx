import { useState } from "react";
import { useCall } from "@/backend";
import { Card, Loaded, Select } from "@/components";
import type { Part, SiteFile } from "@/generated/api";
import styles from "./Share.module.css";

/** Shows each file of the site from the same bytes that publishing writes. */
export function SitePreview({ files, parts }: { files: SiteFile[]; parts: Part[] }) {
  const [name, setName] = useState("index.html");
  const file = useCall("preview_file", { name, with: parts });
  const style = useCall("preview_file", { name: "style.css", with: [] });
  const options = files.map(({ name }) => ({ value: name, label: name }));
  return (
    <Card
      title="Preview"
      actions={<Select label="File" hideLabel options={options} value={name} onChange={setName} />}
    >
      <Loaded query={file}>
        {({ text, cut }) => (
          <>
            {name.endsWith(".html") ? (
              <Loaded query={style}>{(css) => <SitePage html={text} css={css.text} />}</Loaded>
            ) : (
              <pre className={styles.source} role="group" aria-label={name} tabIndex={0}>
                {text}
              </pre>
            )}
            {cut && <p className="muted small">This is the start of a longer file.</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

/** In a frame that runs no script. Its links lead nowhere, since the site is not there yet. */
function SitePage({ html, css }: { html: string; css: string }) {
  const inert = html.replaceAll(/<link [^>]*>|<meta http-equiv[^>]*>| href="[^"]*"/g, "");

  // The window's content security policy forbids a style element, but not a constructed sheet.
  function adoptStyle(frame: HTMLIFrameElement) {
    const page = frame.contentDocument;
    if (!page?.defaultView) return;
    const sheet = new page.defaultView.CSSStyleSheet();
    sheet.replaceSync(`${css} :root { font-size: ${getComputedStyle(frame).fontSize} }`);
    page.adoptedStyleSheets = [sheet];
  }

  return (
    <iframe
      key={inert}
      className={styles.page}
      title="The page as it will be published"
      sandbox="allow-same-origin"
      srcDoc={inert}
      onLoad={(event) => adoptStyle(event.currentTarget)}
    />
  );
}
