%% A workload with known counts, for a VM that has probes.
-module(probed).
-export([main/0, work/1, sink/0, client/1]).

main() ->
    work(node()),
    halt().

%% Three clients put 20 messages each in a mailbox before it is read. 5 more go to `counter' on the other node.
work(Other) ->
    {Sink, Monitor} = spawn_monitor(?MODULE, sink, []),
    [receive {'DOWN', Client, _, _, normal} -> ok end || {_, Client} <- [spawn_monitor(?MODULE, client, [Sink]) || _ <- [1, 2, 3]]],
    Sink ! go,
    receive {'DOWN', Monitor, _, _, {done, 60}} -> ok end,
    [gen_server:cast({counter, Other}, {note, N}) || Other =/= node(), N <- lists:seq(1, 5)],
    %% As SD Erlang's s_group fires them.
    dyntrace:put_tag("s_group"),
    dyntrace:pn(0, "front"),
    dyntrace:pn(2, "front", atom_to_list(node())),
    dyntrace:pn(2, "front", "far@host"),
    erlang:dt_put_tag(undefined),
    ok.

client(Sink) ->
    [Sink ! {item, lists:seq(1, N)} || N <- lists:seq(1, 20)],
    garbage_collect().

sink() ->
    receive go -> exit({done, length([receive {item, _} -> ok end || _ <- lists:seq(1, 60)])}) end.
