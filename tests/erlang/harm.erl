%% Has Beamline attach to this node, and prints a figure from before and one from during that.
-module(harm).
-export([main/1]).

main([Case, Program, Port | Options]) ->
    Words = ["record", "-f", "-o", "harm.beamline", "--node", atom_to_list(node()), "--duration", "3s",
             "--address", "127.0.0.1:" ++ Port | ["--" ++ Option || Option <- Options]],
    Record = fun() ->
                     Environment = [{"BEAMLINE_COOKIE", atom_to_list(erlang:get_cookie())}],
                     Beamline = open_port({spawn_executable, Program},
                                          [{args, Words}, {env, Environment}, exit_status, stderr_to_stdout]),
                     receive {Beamline, {exit_status, Status}} -> 0 = Status end,
                     timer:sleep(1500)
             end,
    io:format("~w ~w~n", measure(list_to_atom(Case), Record)),
    halt().

%% Kilobytes.
measure(memory, Record) ->
    hazards:hibernate(200000),
    garbage_collect(),
    ok = file:write_file("/proc/self/clear_refs", "5"),
    Before = status("VmRSS"),
    Record(),
    [Before, status("VmHWM")];
%% Milliseconds.
measure(stalls, Record) ->
    hazards:hold_heap(400000000),
    _ = stalled(),
    timer:sleep(4500),
    Before = stalled(),
    Record(),
    [Before, stalled()].

stalled() ->
    client ! {stalled, self()},
    receive {stalled, Ms} -> Ms end.

status(Key) ->
    {ok, Text} = prim_file:read_file("/proc/self/status"),
    {match, [Number]} = re:run(Text, Key ++ ":\\s*(\\d+)", [{capture, all_but_first, list}]),
    list_to_integer(Number).
