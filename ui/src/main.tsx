import "./styles/base.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { HashRouter } from "react-router";
import { Frame } from "./app/Frame";
import { prepareFirstScreen } from "./app/opening";
import { queries } from "./backend";

const root = document.getElementById("root");
if (!root) throw new Error("index.html has no #root");

await prepareFirstScreen();
createRoot(root).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <HashRouter>
        <Frame />
      </HashRouter>
    </QueryClientProvider>
  </StrictMode>,
);
