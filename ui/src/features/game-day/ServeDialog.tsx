import { useState } from "react";
import { useAction, useCall } from "@/backend";
import { FormDialog, Select } from "@/components";

export function ServeDialog({ day, onClose }: { day: string; onClose: () => void }) {
  const [address, setAddress] = useState("");
  const interfaces = useCall("list_interfaces", null).data ?? [];
  const serve = useAction("serve_observers", onClose);
  return (
    <FormDialog
      title="Give out links"
      submit="Turn on the server"
      action={serve}
      onSubmit={() => serve.mutate({ day, address: address || undefined })}
      onClose={onClose}
    >
      <p>
        Each observer gets a personal link. With it they can watch, add notes, answer their
        questions and pull the stop, and nothing else. Links end with the game day.
      </p>
      <Select
        label="Reachable from"
        hint={
          address
            ? "This uses TLS with a self-signed certificate, so each browser will warn once."
            : "Pick a network for phones and other machines."
        }
        options={[
          { value: "", label: "This machine only" },
          ...interfaces.map((network) => ({
            value: network.address,
            label: `${network.name} (${network.address})`,
          })),
        ]}
        value={address}
        onChange={setAddress}
      />
    </FormDialog>
  );
}
