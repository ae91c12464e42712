import {
  keepPreviousData,
  QueryClient,
  queryOptions,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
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

/** A command that changes something. It is pending until what is on screen has been read again. */
export function useAction<Name extends Command>(
  name: Name,
  onSuccess?: (output: Output<Name>) => void,
) {
  return useMutation<Output<Name>, EngineError, Input<Name>>({
    mutationFn: (input) => call(name, input),
    onSuccess: (output) => onSuccess?.(output),
    onSettled: () => queries.invalidateQueries(),
  });
}
