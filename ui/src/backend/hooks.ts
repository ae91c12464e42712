import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  type UseMutationOptions,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useRef } from "react";
import { call, type Command, type EngineError, type Input, type Output } from "./call";

// The engine is on this machine: a failure will not pass with a retry, and "offline" means nothing.
export const queries = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always", refetchIntervalInBackground: true },
    mutations: { networkMode: "always" },
  },
});

interface Reading {
  enabled?: boolean;
  /** Asks again this often, in milliseconds, for what can change outside the record. */
  every?: number | false;
  /** Shows the last answer while one for a new input is on its way. */
  keep?: boolean;
}

export function reading<Name extends Command>(name: Name, input: Input<Name>) {
  return queryOptions<Output<Name>, EngineError>({
    queryKey: [name, input],
    queryFn: () => call(name, input),
  });
}

/** Reads from the engine, and again whenever the record changes or an action ends. */
export function useCall<Name extends Command>(
  name: Name,
  input: Input<Name>,
  options: Reading = {},
) {
  return useQuery({
    ...reading(name, input),
    enabled: options.enabled,
    refetchInterval: options.every,
    placeholderData: options.keep ? keepPreviousData : undefined,
  });
}

/** The longest that desktops and phones wait for the second half of a double click or tap. */
const DOUBLE_PRESS_MS = 500;

/**
 * A change that one press makes once, since the record can take nothing back. The same input is
 * ignored while it is under way, and for as long as a double press lasts.
 */
export function useChange<Result, Given = void>(
  options: UseMutationOptions<Result, EngineError, Given>,
) {
  const last = useRef<{ input: string; at: number; pending: boolean }>(null);
  const change = useMutation(options);
  const mutate: typeof change.mutate = (...given) => {
    const press = { input: JSON.stringify([given[0]]), at: performance.now(), pending: true };
    const before = last.current;
    if (before?.input === press.input && (before.pending || press.at - before.at < DOUBLE_PRESS_MS))
      return;
    last.current = press;
    change.mutateAsync(...given).then(
      () => (press.pending = false),
      // What failed may be tried again at once. Its error is in `error`.
      () => (last.current = null),
    );
  };
  return { ...change, mutate };
}

/** A command that changes something. It is pending until what is on screen has been read again. */
export function useAction<Name extends Command>(
  name: Name,
  onSuccess?: (output: Output<Name>) => void,
) {
  return useChange<Output<Name>, Input<Name>>({
    mutationFn: (input) => call(name, input),
    onSuccess: (output) => onSuccess?.(output),
    onSettled: () => queries.invalidateQueries(),
  });
}
