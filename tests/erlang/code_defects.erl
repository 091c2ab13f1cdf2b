%% Programs that compute or wait in the wrong place, and their healthy twins. `defects' runs them.
-module(code_defects).
-export([run/2]).
-import(defects, [pick/3, named/2, together/2, repeat/1, work/1, await/1, monitored/1]).

%% hot_function
run(list_look_up, IsSick) ->
    Prices = [{N, N} || N <- lists:seq(1, 20000)],
    Index = maps:from_list(Prices),
    together(2, fun(_) -> [price(IsSick, Prices, Index) || _ <- lists:seq(1, 60)], timer:sleep(1) end);
run(table_dump, IsSick) ->
    Table = ets:new(sessions, [public]),
    ets:insert(Table, [{N, N} || N <- lists:seq(1, 30000)]),
    together(3, fun(_) -> count_sessions(IsSick, Table), timer:sleep(5) end);
%% selective_receive
run(priority_receive, IsSick) ->
    Worker = named(dispatcher, fun() -> dispatch(IsSick) end),
    [Worker ! {job, N} || N <- lists:seq(1, 60000)],
    timer:sleep(1000);
run(stray_replies, IsSick) ->
    Echo = named(echo, fun Loop() -> receive {From, ping} -> From ! pong, Loop() end end),
    await([monitored(named(dispatcher, fun() ->
        [self() ! {late, N} || IsSick, N <- lists:seq(1, 40000)],
        repeat(fun() -> [ping(Echo) || _ <- lists:seq(1, 20)], timer:sleep(1) end)
    end))]);
%% pool_exhausted
run(small_pool, IsSick) ->
    Pool = named(pool, fun() -> pool(pick(IsSick, 2, 16), queue:new()) end),
    together(16, fun(_) -> with_connection(Pool, fun() -> timer:sleep(5) end) end);
%% The twin's workers wait for jobs, which is no fault.
run(pool_per_request, true) ->
    Pool = named(pool, fun() -> pool(3, queue:new()) end),
    together(20, fun(_) -> await([spawn_monitor(fun() -> with_connection(Pool, fun() -> timer:sleep(8) end) end)]) end);
run(pool_per_request, false) ->
    Queue = named(pool, fun Loop() -> receive job -> receive {take, Worker} -> Worker ! job, Loop() end end end),
    [spawn(fun Loop() -> Queue ! {take, self()}, receive job -> work(100), Loop() end end) || _ <- lists:seq(1, 20)],
    repeat(fun() -> Queue ! job, timer:sleep(5) end);
%% polling
run(table_lock, IsSick) ->
    Locks = ets:new(locks, [public]),
    together(12, fun(N) -> update(Locks, pick(IsSick, stock, N)) end);
run(global_lock, IsSick) ->
    together(12, fun(N) -> {global:trans({pick(IsSick, stock, N), self()}, fun() -> timer:sleep(10) end, [node()])} end);
%% slow_peer
run(slow_socket, IsSick) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}, {active, false}, {packet, 1}, {backlog, 20}]),
    {ok, Port} = inet:port(Listener),
    [spawn(fun() -> {ok, Socket} = gen_tcp:accept(Listener), answer(Socket, pick(IsSick, 40, 0)) end) || _ <- lists:seq(1, 4)],
    await([spawn_monitor(fun() ->
        {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {active, false}, {packet, 1}]),
        repeat(fun() -> {fetch(Socket), timer:sleep(10)} end)
    end) || _ <- lists:seq(1, 4)]);
%% Those who answer sleep in step, and one more of them always waits for a connection.
run(slow_provider, IsSick) ->
    {ok, Listener} = gen_tcp:listen(0, [binary, {ip, loopback}, {active, false}, {packet, 1}, {backlog, 20}]),
    {ok, Port} = inet:port(Listener),
    spawn(fun Accept() -> {ok, Socket} = gen_tcp:accept(Listener), spawn(Accept), answer(Socket, pick(IsSick, 60, 0)) end),
    await([spawn_monitor(fun() ->
        {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {active, false}, {packet, 1}]),
        repeat(fun() -> {fetch(Socket), timer:sleep(pick(IsSick, 0, 20))} end)
    end) || _ <- lists:seq(1, 10)]);
run(slow_program, IsSick) ->
    Script = "while read line; do " ++ pick(IsSick, "sleep 0.05; ", "") ++ "echo ok; done 2>/dev/null",
    await([spawn_monitor(fun() ->
        Port = open_port({spawn_executable, "/bin/sh"}, [{args, ["-c", Script]}, {line, 9}]),
        repeat(fun() -> {fetch(Port, program), timer:sleep(10)} end)
    end) || _ <- lists:seq(1, 3)]).

price(true, Prices, _) -> {lists:keyfind(rand:uniform(20000), 1, Prices)};
price(false, _, Index) -> {maps:get(rand:uniform(20000), Index)}.

count_sessions(true, Table) -> {length(ets:tab2list(Table))};
count_sessions(false, Table) -> {ets:info(Table, size)}.

dispatch(true) ->
    receive {urgent, _} -> ok after 0 -> receive {job, _} -> ok end end,
    dispatch(true);
dispatch(false) ->
    receive _ -> dispatch(false) end.

ping(Echo) ->
    Echo ! {self(), ping},
    receive pong -> ok end.

pool(Free, Waiting) ->
    receive
        {checkout, From} when Free > 0 -> From ! connection, pool(Free - 1, Waiting);
        {checkout, From} -> pool(Free, queue:in(From, Waiting));
        checkin ->
            case queue:out(Waiting) of
                {{value, Next}, Rest} -> Next ! connection, pool(Free, Rest);
                {empty, _} -> pool(Free + 1, Waiting)
            end
    end.

with_connection(Pool, Use) ->
    Pool ! {checkout, self()},
    receive connection -> Use() end,
    Pool ! checkin.

update(Locks, Key) ->
    enter(Locks, Key),
    timer:sleep(10),
    ets:delete(Locks, Key),
    timer:sleep(1).

enter(Locks, Key) ->
    ets:insert_new(Locks, {Key}) orelse (timer:sleep(3) =:= ok andalso enter(Locks, Key)).

answer(Socket, Milliseconds) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, Data} -> timer:sleep(Milliseconds), gen_tcp:send(Socket, Data), answer(Socket, Milliseconds);
        _ -> ok
    end.

fetch(Socket) ->
    ok = gen_tcp:send(Socket, <<"get">>),
    {ok, _} = gen_tcp:recv(Socket, 0).

fetch(Port, program) ->
    port_command(Port, "get\n"),
    receive {Port, {data, _}} -> ok end.
