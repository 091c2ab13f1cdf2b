%% Programs with one planted defect each, and their healthy twins: `-run defects main MODULE NAME sick|healthy'.
%% They are meant for two schedulers.
-module(defects).
-export([chatter/0, run/2, pick/3, named/2, together/2, repeat/1, work/1, await/1, monitored/1]).
-export([main/1, start/3, init/1, handle_call/3, handle_cast/2, handle_info/2, start_link/1, sink/0]).

-define(RUN_MS, persistent_term:get(run_ms, 1000)).

main([Programs, Name, Health | More]) ->
    [{module, _} = code:ensure_loaded(Module) || Module <- [gen_server, gen, timer, supervisor, maps, sys]],
    logger:set_primary_config(level, none),
    %% Growth takes several scans to show, and a slow machine makes fewer.
    Programs =:= "memory_defects" andalso persistent_term:put(run_ms, 2000),
    Stop = start_trace(More),
    (list_to_atom(Programs)):run(list_to_atom(Name), Health =:= "sick"),
    Stop(),
    halt().

%% On a node that is then attached to.
start(Programs, Name, Health) ->
    logger:set_primary_config(level, none),
    persistent_term:put(run_ms, 60000),
    spawn(Programs, run, [Name, Health =:= sick]),
    timer:sleep(200).

%% With a file, it traces itself as users of dbg do.
start_trace([]) ->
    fun() -> ok end;
start_trace([File]) ->
    Port = (dbg:trace_port(file, File))(),
    Flags = [{tracer, Port}, timestamp, procs, running, exiting, scheduler_id, garbage_collection, send, 'receive'],
    [erlang:trace(Who, true, Flags) || Who <- [new_processes, self()]],
    fun() -> port_close(Port) end.

run(serial, IsSick) ->
    Server = serve(inventory),
    together(12, fun(_) -> call(Server, {work, pick(IsSick, 500, 0)}), IsSick orelse timer:sleep(5) end);
run(sleepy_server, IsSick) ->
    Servers = list_to_tuple([serve(pick(IsSick, inventory, none)) || _ <- lists:seq(1, pick(IsSick, 1, 12))]),
    together(12, fun(N) -> call(element(N rem tuple_size(Servers) + 1, Servers), {sleep, 2}) end);
run(chain, IsSick) ->
    [Front, Middle, Back] = [serve(Name) || Name <- [front, middle, inventory]],
    Request = {forward, Middle, {forward, Back, {work, pick(IsSick, 500, 0)}}},
    together(12, fun(_) -> call(Front, Request), IsSick orelse timer:sleep(5) end);
run(plain_messages, true) ->
    Server = named(inventory, fun Loop() -> receive {From, job} -> work(500), From ! done, Loop() end end),
    together(12, fun(_) -> Server ! {self(), job}, receive done -> ok end end);
%% Many wait for one here too, but only for the time to come.
run(plain_messages, false) ->
    Main = self(),
    Listeners = [spawn(fun Loop() -> receive tick -> Main ! {self(), ack}, Loop() end end) || _ <- lists:seq(1, 30)],
    repeat(fun() -> [Pid ! tick || Pid <- Listeners], [receive {Pid, ack} -> ok end || Pid <- Listeners], timer:sleep(20) end);
run(lock, IsSick) ->
    Lock = named(inventory, fun Loop() -> receive {take, From} -> From ! taken, receive {give, From} -> Loop() end end end),
    together(8, fun(_) -> Lock ! {take, self()}, receive taken -> work(pick(IsSick, 500, 0)) end, Lock ! {give, self()}, IsSick orelse timer:sleep(5) end);
run(saturation, IsSick) ->
    together(pick(IsSick, 24, 2), fun(_) -> work(1000) end);
run(dirty_saturation, IsSick) ->
    together(pick(IsSick, 12, 2), fun(_) -> erts_debug:dirty_cpu(wait, 10) end);
run(imbalance, IsSick) ->
    await([spawn_opt(fun() -> repeat(fun() -> work(1000) end) end, [monitor, {scheduler, pick(IsSick, 1, N rem 2 + 1)}]) ||
              N <- lists:seq(1, 4)]);
run(mailbox, IsSick) ->
    Server = serve(inventory),
    repeat(fun() -> [gen_server:cast(Server, {work, pick(IsSick, 1000, 20)}) || _ <- lists:seq(1, 8)], timer:sleep(1) end);
run(outstanding, IsSick) ->
    Server = serve(inventory),
    repeat(fun() -> spawn(fun() -> call(Server, {sleep, pick(IsSick, 8, 0)}) end), timer:sleep(2) end);
run(long_schedule, IsSick) ->
    Large = binary:decode_unsigned(binary:copy(<<201>>, pick(IsSick, 16000, 40))),
    named(cruncher, fun() -> repeat(fun() -> self() ! byte_size(integer_to_binary(Large)), receive _ -> timer:sleep(5) end end) end),
    together(3, fun(_) -> work(50), timer:sleep(5) end);
%% It keeps its scheduler and wants no CPU, as a NIF that blocks does.
run(blocking, IsSick) ->
    erts_debug:set_internal_state(available_internal_state, true),
    await([monitored(named(cruncher, fun() ->
        repeat(fun() -> work(20000), IsSick andalso erts_debug:set_internal_state(sleep, 200) end)
    end))]);
run(starvation, _) ->
    together(4, fun(_) -> work(1000) end);
run(distribution, IsSick) ->
    {Peer, Sink} = start_peer(),
    Chunk = binary:copy(<<7>>, 16000),
    named(uploader, fun() -> repeat(fun() -> [Sink ! Chunk || _ <- lists:seq(1, pick(IsSick, 100, 1))], timer:sleep(1) end) end),
    %% Nobody waits for the shell, which would be a slow peer in its own right.
    Freeze = lists:concat(["sh -c 'kill -STOP ", Peer, "; sleep 0.3; kill -CONT ", Peer, "'"]),
    repeat(fun() -> IsSick andalso open_port({spawn, Freeze}, []), timer:sleep(330) end);
run(gc, IsSick) ->
    await([monitored(named(hoarder, fun() ->
        Hoard = lists:seq(1, pick(IsSick, 2000000, 100)),
        repeat(fun() -> garbage_collect(), work(2000) end),
        length(Hoard)
    end))]);
run(large_messages, IsSick) ->
    Server = serve(store),
    Rows = lists:seq(1, 200000),
    Load = pick(IsSick, Rows, term_to_binary(Rows)),
    await([monitored(named(loader, fun() -> repeat(fun() -> call(Server, {keep, Load}), timer:sleep(2) end) end))]);
run(churn, IsSick) ->
    repeat(fun() -> await([spawn_monitor(fun() -> ok end) || _ <- lists:seq(1, pick(IsSick, 100, 1))]), timer:sleep(pick(IsSick, 0, 10)) end);
run(crash_loop, IsSick) ->
    {ok, _} = supervisor:start_link(?MODULE, {supervise, IsSick}),
    timer:sleep(?RUN_MS);
%% As Elixir raises them; the twin hands over its results as exit reasons.
run(exceptions, IsSick) ->
    Job = fun() -> timer:sleep(20), IsSick andalso error(exception()), exit({pick(rand:uniform(2) =:= 1, make_ref(), result), [1]}) end,
    repeat(fun() -> {_, Monitor} = spawn_monitor(Job), receive {'DOWN', Monitor, _, _, _} -> ok end end);
run(cycle, IsSick) ->
    [Orders, Billing] = [serve(Name) || Name <- [orders, billing]],
    Request = {forward, Billing, pick(IsSick, {forward, Orders, {work, 0}}, {sleep, 100})},
    [spawn(fun() -> call(Orders, Request) end) || _ <- lists:seq(1, pick(IsSick, 5, 1))],
    timer:sleep(?RUN_MS);
%% Each purge wakes every sleeper, and none of them wants a scheduler.
run(purges, _) ->
    [spawn(fun() -> receive stop -> ok end end) || _ <- lists:seq(1, 200)],
    {Module, Code, File} = code:get_object_code(dbg),
    spawn(fun() -> repeat(fun() -> code:load_binary(Module, File, Code), code:purge(Module), timer:sleep(80) end) end),
    together(2, fun(_) -> work(1000) end);
run(idle, _) ->
    timer:sleep(?RUN_MS);
%% Its critical path is known: 100 ms of timer in `first', and then 200 ms of work in `second'.
run(relay, IsSick) ->
    Main = self(),
    Second = named(second, fun() -> receive go -> work(pick(IsSick, 400000, 200000)), Main ! done end end),
    named(bystander, fun() -> work(50000) end),
    named(first, fun() -> timer:sleep(100), Second ! go end),
    receive done -> ok end.

exception() -> #{'__struct__' => 'Elixir.KeyError', '__exception__' => true, key => <<"secret">>}.

pick(true, Sick, _) -> Sick;
pick(false, _, Healthy) -> Healthy.

%% The peer ends when its standard input closes.
start_peer() ->
    Name = "peer" ++ os:getpid() ++ "@127.0.0.1",
    Port = open_port({spawn_executable, filename:join([code:root_dir(), "bin", "erl"])},
                     [{line, 80}, {args, ["-noshell", "-name", Name, "-setcookie", atom_to_list(erlang:get_cookie()), "-start_epmd", "false",
                                          "-kernel", "inet_dist_use_interface", "{127,0,0,1}", "-pa", ".", "-run", "defects", "sink"]}]),
    receive {Port, {data, {eol, Pid}}} -> pong = net_adm:ping(list_to_atom(Name)), {Pid, {sink, list_to_atom(Name)}} end.

sink() ->
    named(sink, fun Loop() -> receive _ -> Loop() end end),
    io:format("~s~n", [os:getpid()]),
    io:get_line(""),
    halt().

named(Name, Fun) ->
    Pid = spawn(fun() -> receive named -> Fun() end end),
    register(Name, Pid),
    Pid ! named,
    Pid.

monitored(Pid) -> {Pid, monitor(process, Pid)}.
await(Children) -> [receive {'DOWN', Monitor, _, _, normal} -> ok end || {_, Monitor} <- Children].
together(Count, Step) -> await([spawn_monitor(fun() -> repeat(fun() -> Step(N) end) end) || N <- lists:seq(1, Count)]).

repeat(Step) -> until(erlang:monotonic_time(microsecond) + 1000 * ?RUN_MS, Step).
work(Microseconds) -> until(erlang:monotonic_time(microsecond) + Microseconds, fun() -> fib(12) end).

until(Deadline, Step) ->
    case erlang:monotonic_time(microsecond) < Deadline of
        true -> Step(), until(Deadline, Step);
        false -> ok
    end.

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

serve(Name) ->
    {ok, Pid} = gen_server:start(?MODULE, steady, []),
    Name =:= none orelse register(Name, Pid),
    Pid.

call(Server, Request) -> gen_server:call(Server, Request, infinity).
start_link(IsSick) -> gen_server:start_link({local, connection}, ?MODULE, pick(IsSick, frail, steady), []).

init({supervise, IsSick}) -> {ok, {#{intensity => 1000}, [#{id => connection, start => {?MODULE, start_link, [IsSick]}}]}};
init(frail) -> {ok, frail, 40};
init(steady) -> {ok, steady}.

handle_call({work, Microseconds}, _, State) -> {reply, work(Microseconds), State};
handle_call({sleep, Milliseconds}, _, State) -> {reply, timer:sleep(Milliseconds), State};
handle_call({forward, Server, Request}, _, State) -> {reply, call(Server, Request), State};
handle_call({keep, _}, _, State) -> {reply, ok, State}.

handle_cast({work, Microseconds}, State) -> work(Microseconds), {noreply, State}.
handle_info(timeout, frail) -> error(econnrefused).

%% Harmless messages, some thousands a second.
chatter() ->
    [receive Tick -> ok end || Tick <- [self() ! N || N <- lists:seq(1, 10)]],
    receive after 1 -> chatter() end.
