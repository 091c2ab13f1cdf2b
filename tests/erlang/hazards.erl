%% Programs that a recorder could harm, leak a secret of, lose events of or misjudge.
-module(hazards).
-export([main/1, trace/1, hibernate/1, wakes/0, hold_heap/1, fill_mailbox/1, jam/1, flood/1, spin/0, inside/1,
         resting/0, take/1]).

main([Name]) ->
    run(list_to_atom(Name)),
    halt().

%% Into hazards.trc.
trace([Name]) ->
    Port = (dbg:trace_port(file, "hazards.trc"))(),
    erlang:trace(all, true, [{tracer, Port}, running, procs, ports, send, 'receive', timestamp]),
    run(list_to_atom(Name)),
    erlang:trace(all, false, [all]),
    Ref = erlang:trace_delivered(all),
    receive {trace_delivered, all, Ref} -> port_close(Port) end,
    halt().

run(native_records) ->
    Record = apply(records, create, [shop, cart, [{items, [1, 2]}], #{is_exported => true}]),
    {Pid, Ref} = spawn_monitor(?MODULE, take, [Record]),
    Pid ! {cart, Record},
    receive {'DOWN', Ref, _, _, _} -> ok end;
run(second_gc_tracer) ->
    Tracer = spawn(fun Loop() -> receive _ -> Loop() end end),
    erlang:trace(new_processes, true, [garbage_collection, {tracer, Tracer}]),
    lists:foreach(fun(_) -> await(spawn_monitor(fun() -> garbage_collect(), length(lists:seq(1, 9000)) end)) end,
                  lists:seq(1, 300));
run(debugger) ->
    io:format("~p~n", [{code:is_loaded(int), code:which(int) =:= "beamline"}]);
run(port_secret) ->
    Port = open_port({spawn, "true -u admin:SECRET"}, [exit_status]),
    receive {Port, {exit_status, _}} -> ok end;
run(sensitive) ->
    await(spawn_monitor(fun() -> register(secretive, self()), process_flag(sensitive, true), spin_for(700) end));
run(cleared) ->
    register(spinner, spawn(?MODULE, spin, [])),
    timer:sleep(300),
    erlang:trace(all, false, [all]),
    timer:sleep(1200);
run(crowd) ->
    Inside = [spawn_monitor(?MODULE, inside, [self()]) || _ <- lists:seq(1, 1100)],
    lists:foreach(fun(_) -> receive entered -> ok end end, Inside),
    lists:foreach(fun({Pid, _} = Monitor) -> Pid ! leave, await(Monitor) end, Inside);
run(long_events) ->
    Long = list_to_atom(lists:duplicate(255, 16#1F600)),
    Deep = lists:foldl(fun(_, Term) -> list_to_tuple([Long | lists:duplicate(5, Term)]) end, Long, [1, 2, 3, 4]),
    register(sink, spawn(fun Loop() -> receive _ -> Loop() end end)),
    lists:foreach(fun(_) -> sink ! Deep end, lists:seq(1, 10)),
    timer:sleep(100);
run(missing_file) ->
    lists:foreach(fun(_) -> {error, enoent} = file:open("missing", [read]) end, lists:seq(1, 40));
run(refused_start) ->
    Self = self(),
    Start = fun() -> await(spawn_monitor(fun() -> Self ! {error, busy}, exit(busy) end)) end,
    lists:foreach(fun(_) -> Start(), receive {error, busy} -> ok end end, lists:seq(1, 40));
run(funs) ->
    Sink = sink(),
    Sink ! {rows, lists:seq(1, 20000)},
    lists:foreach(fun(N) -> Sink ! {job, fun() -> N end} end, lists:seq(1, 50000));
run(literals) ->
    persistent_term:put(rows, lists:seq(1, 50000)),
    send_all(fun() -> persistent_term:get(rows) end);
run(copies) ->
    Rows = lists:seq(1, 50000),
    send_all(fun() -> Rows end);
%% With system_profile's runnable_ports, a call that finds the port busy can deadlock the VM.
run(shared_port) ->
    Port = open_port({spawn, "cat >/dev/null"}, [binary, out]),
    Write = fun() -> [port_command(Port, <<0:8192>>) || _ <- lists:seq(1, 5000)] end,
    {_, Flags} = erlang:system_profile(),
    false = lists:member(runnable_ports, Flags),
    lists:foreach(fun await/1, [spawn_monitor(Write) || _ <- lists:seq(1, 8)]),
    io:format("written~n");
run(churn) ->
    Before = erlang:monotonic_time(),
    lists:foreach(fun(_) -> await(spawn_monitor(fun() -> ok end)) end, lists:seq(1, 100000)),
    io:format("~p~n", [erlang:monotonic_time() - Before]);
run(odd_binary) ->
    <<_:3, Odd:20000000/binary, _/bits>> = binary:copy(<<0>>, 20000001),
    Sink = sink(),
    Before = erlang:monotonic_time(),
    lists:foreach(fun(_) -> Sink ! {Odd, fun() -> Odd end} end, lists:seq(1, 100)),
    io:format("~p~n", [(erlang:monotonic_time() - Before) div 100]);
run(idle) ->
    lists:foreach(fun(_) -> timer:sleep(5), spin_for(0) end, lists:seq(1, 200)).

take(Record) ->
    receive {cart, Record} -> exit({done, Record}) end.

await({_, Ref}) ->
    receive {'DOWN', Ref, _, _, _} -> ok end.

sink() ->
    spawn(fun Loop() -> receive {ping, From} -> From ! pong, Loop(); _ -> Loop() end end).

send_all(Rows) ->
    Sink = sink(),
    lists:foreach(fun(_) -> Sink ! {rows, Rows()}, Sink ! {ping, self()}, receive pong -> ok end end,
                  lists:seq(1, 2000)).

spin() ->
    spin().

spin_for(Ms) ->
    spin_until(erlang:monotonic_time(millisecond) + Ms).

spin_until(End) ->
    erlang:monotonic_time(millisecond) >= End orelse spin_until(End).

inside(Parent) ->
    Parent ! entered,
    receive leave -> Parent ! left end.

%% The rest are for a node that is attached to.

hibernate(Count) ->
    put(resting, [spawn(erlang, hibernate, [?MODULE, resting, []]) || _ <- lists:seq(1, Count)]),
    timer:sleep(500),
    put(reductions, reductions()),
    Count.

resting() ->
    ok.

%% How many of them have run since this was last asked.
wakes() ->
    Latest = reductions(),
    length([woken || {Before, Now} <- lists:zip(put(reductions, Latest), Latest), Before =/= Now]).

%% On one scheduler, since two that ask about a process at the same moment wake it.
reductions() ->
    erlang:system_flag(multi_scheduling, block_normal),
    Reductions = [element(2, process_info(Pid, reductions)) || Pid <- get(resting)],
    erlang:system_flag(multi_scheduling, unblock_normal),
    Reductions.

%% The server answers each ping. Its client adds up the answers that took over 5 ms, and gives that when asked.
hold_heap(Bytes) ->
    Server = spawn(fun() -> hold(lists:seq(1, Bytes div 16)) end),
    Server ! {ping, self()},
    receive pong -> register(client, spawn(fun() -> ping(Server, 0) end)) end.

hold(Heap) ->
    receive {ping, From} -> From ! pong, hold(Heap); stop -> Heap end.

ping(Server, Stalled) ->
    Before = erlang:monotonic_time(millisecond),
    Server ! {ping, self()},
    receive pong -> ok end,
    Took = erlang:monotonic_time(millisecond) - Before,
    Total = Stalled + if Took > 5 -> Took; true -> 0 end,
    receive {stalled, From} -> From ! {stalled, Total}, ping(Server, 0) after 1 -> ping(Server, Total) end.

fill_mailbox(Count) ->
    register(hoarder, spawn_opt(fun() -> receive never -> ok end end, [{message_queue_data, off_heap}])),
    lists:foreach(fun(N) -> hoarder ! N end, lists:seq(1, Count)),
    await_rest(whereis(hoarder)).

await_rest(Pid) ->
    timer:sleep(100),
    process_info(Pid, status) =:= {status, waiting} orelse await_rest(Pid).

%% The node is one that has been stopped.
jam(Node) ->
    register(flooder, spawn(?MODULE, flood, [Node])),
    timer:sleep(500),
    process_info(whereis(flooder), status).

flood(Node) ->
    {nobody, Node} ! {chunk, binary:copy(<<0>>, 10000)},
    flood(Node).
