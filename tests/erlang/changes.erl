%% Programs with one thing that can really be changed, to hold predictions against. Each does the same work
%% whatever N is. `erl -run changes main NAME N` prints the milliseconds for which the process `timed` lived.
-module(changes).
-export([main/1, init/1, handle_call/3, handle_cast/2, worker/1, client/2, stage/2, task/1]).

main([Name, N]) ->
    Start = erlang:monotonic_time(),
    await([spawn_monitor(fun() -> register(timed, self()), run(list_to_atom(Name), list_to_integer(N)) end)]),
    io:format("~b~n", [erlang:convert_time_unit(erlang:monotonic_time() - Start, native, millisecond)]),
    halt().

%% These are changed from outside, by the number of schedulers.
run(spin, _) ->
    in_parallel(8, fun(_) -> burn(1500) end);
run(serial_part, _) ->
    times(4, fun() -> burn(1000), in_parallel(6, fun(_) -> burn(300) end) end);
run(pipeline, _) ->
    First = lists:foldl(fun(Cost, Next) -> spawn_link(?MODULE, stage, [Cost, Next]) end, self(), [2, 6, 2]),
    times(1000, fun() -> First ! item end),
    times(1000, fun() -> receive item -> ok end end);
run(compiler, _) ->
    Source = proplists:get_value(source, module_info(compile)),
    in_parallel(6, fun(_) -> times(4, fun() -> {ok, _, _} = compile:file(Source, [binary]) end) end);
run(mnesia, _) ->
    ok = mnesia:start(),
    {atomic, ok} = mnesia:create_table(account, []),
    Pay = fun(Key) -> mnesia:write({account, Key, length(mnesia:read(account, Key, write))}) end,
    in_parallel(8, fun(Id) -> times(5000, fun() -> {atomic, ok} = mnesia:transaction(Pay, [Id]) end) end);
run(httpd, _) ->
    ok = inets:start(),
    ok = file:write_file("page.html", binary:copy(<<"text ">>, 400)),
    {ok, Server} = inets:start(httpd, [{port, 0}, {bind_address, {127, 0, 0, 1}}, {server_name, "shop"},
                                       {server_root, "."}, {document_root, "."}]),
    [{port, Port}] = httpd:info(Server, [port]),
    in_parallel(8, fun(_) -> times(500, fun() -> get_page(Port) end) end);
%% Here N is the size of a pool, or the number of servers.
run(lending_pool, N) ->
    {ok, _} = gen_server:start_link({local, pool}, ?MODULE, {[start_server() || _ <- lists:seq(1, N)], []}, []),
    clients(16, 15, fun(_) ->
        Worker = gen_server:call(pool, checkout),
        gen_server:call(Worker, {sleep, 7}),
        gen_server:cast(pool, {checkin, Worker})
    end);
run(dispatching_pool, N) ->
    register(dispatcher, spawn_link(fun() -> dispatch([spawn_link(?MODULE, worker, [self()]) || _ <- lists:seq(1, N)], []) end)),
    clients(16, 15, fun(_) -> dispatcher ! {job, self()}, receive result -> ok end end);
run(tasks, N) ->
    run_tasks(lists:seq(1, 200), N, 0);
run(sleeping_server, N) ->
    Servers = start_servers(N),
    clients(8, 20, fun(Id) -> gen_server:call(element(1 + Id rem N, Servers), {sleep, 5}) end);
run(beside_timer_loop, N) ->
    Counter = spawn(fun Count() -> receive {From, tick} -> From ! counted, Count() end end),
    spawn(fun Tick() -> timer:sleep(19), Counter ! {self(), tick}, receive counted -> Tick() end end),
    run(sleeping_server, N);
run(beside_slow_answer, N) ->
    Asker = self(),
    Slow = spawn(fun() -> receive ask -> times(65, fun() -> timer:sleep(19), burn(1) end) end,
                          Asker ! answer,
                          timer:sleep(infinity) end),
    Slow ! ask,
    run(sleeping_server, N),
    receive answer -> ok end;
run(computing_server, N) ->
    Servers = start_servers(N),
    clients(8, 100, fun(Id) -> gen_server:call(element(1 + Id rem N, Servers), {burn, 12}) end);
%% Here N is how many times as fast a function is.
run(on_path, N) ->
    beside(fun() -> price(8000 div N), ledger(3000) end, fun() -> audit(4000) end);
run(off_path, N) ->
    beside(fun() -> price(8000), ledger(3000) end, fun() -> audit(6000 div N) end);
%% And here it multiplies the load.
run(waiting_clients, N) ->
    {Server} = start_servers(1),
    clients(2 * N, 120 div N, fun(_) -> timer:sleep(19), gen_server:call(Server, {sleep, 4}) end);
run(clocked_load, N) ->
    {Server} = start_servers(1),
    Ask = fun() -> gen_server:call(Server, {sleep, 7}) end,
    await([begin timer:sleep(12 div N - 1), spawn_monitor(Ask) end || _ <- lists:seq(1, 100)]).

burn(0) -> ok;
burn(Units) -> fib(21), burn(Units - 1).

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

%% Each has a loop of its own, so that it is on top of every sample.
price(Units) -> price(Units * 40000, 0).
price(0, Sum) -> Sum;
price(Steps, Sum) -> price(Steps - 1, (Sum * 31 + Steps) band 16#FFFF).

ledger(Units) -> ledger(Units * 40000, 0).
ledger(0, Sum) -> Sum;
ledger(Steps, Sum) -> ledger(Steps - 1, (Sum * 37 + Steps) band 16#FFFF).

audit(Units) -> audit(Units * 40000, 0).
audit(0, Sum) -> Sum;
audit(Steps, Sum) -> audit(Steps - 1, (Sum * 41 + Steps) band 16#FFFF).

times(0, _) -> ok;
times(Count, Work) -> Work(), times(Count - 1, Work).

await(Monitors) ->
    lists:foreach(fun({_, Ref}) -> receive {'DOWN', Ref, _, _, Reason} -> normal = Reason end end, Monitors).

in_parallel(Count, Work) -> await([spawn_monitor(fun() -> Work(Id) end) || Id <- lists:seq(1, Count)]).

beside(One, Other) -> await([spawn_monitor(One), spawn_monitor(Other)]).

clients(Count, Requests, Ask) ->
    await([spawn_monitor(?MODULE, client, [Requests, fun() -> Ask(Id) end]) || Id <- lists:seq(1, Count)]).

client(Requests, Ask) -> times(Requests, Ask).

stage(Cost, Next) ->
    receive item -> burn(Cost), Next ! item, stage(Cost, Next) end.

get_page(Port) ->
    {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [binary, {active, false}]),
    ok = gen_tcp:send(Socket, "GET /page.html HTTP/1.1\r\nHost: shop\r\nConnection: close\r\n\r\n"),
    {ok, <<"HTTP/1.1 200", _/binary>>} = gen_tcp:recv(Socket, 0),
    read_to_end(Socket).

read_to_end(Socket) ->
    case gen_tcp:recv(Socket, 0) of
        {ok, _} -> read_to_end(Socket);
        {error, closed} -> gen_tcp:close(Socket)
    end.

dispatch([Worker | Idle], [Client | Waiting]) ->
    Worker ! {work, Client},
    dispatch(Idle, Waiting);
dispatch(Idle, Waiting) ->
    receive
        {job, Client} -> dispatch(Idle, Waiting ++ [Client]);
        {done, Worker} -> dispatch([Worker | Idle], Waiting)
    end.

worker(Dispatcher) ->
    receive {work, Client} -> timer:sleep(7), Client ! result, Dispatcher ! {done, self()} end,
    worker(Dispatcher).

run_tasks([], _, 0) -> ok;
run_tasks([Job | Jobs], Most, Running) when Running < Most ->
    spawn_monitor(?MODULE, task, [Job]),
    run_tasks(Jobs, Most, Running + 1);
run_tasks(Jobs, Most, Running) ->
    receive {'DOWN', _, _, _, normal} -> run_tasks(Jobs, Most, Running - 1) end.

task(Job) -> timer:sleep(4 + Job rem 9).

start_server() ->
    {ok, Server} = gen_server:start_link(?MODULE, none, []),
    Server.

start_servers(Count) ->
    [First | _] = Servers = [start_server() || _ <- lists:seq(1, Count)],
    register(price_server, First),
    list_to_tuple(Servers).

init(State) -> {ok, State}.

handle_call({sleep, Milliseconds}, _, State) -> {reply, timer:sleep(Milliseconds), State};
handle_call({burn, Units}, _, State) -> {reply, burn(Units), State};
handle_call(checkout, _, {[Worker | Idle], []}) -> {reply, Worker, {Idle, []}};
handle_call(checkout, From, {[], Waiting}) -> {noreply, {[], Waiting ++ [From]}}.

handle_cast({checkin, Worker}, {Idle, []}) -> {noreply, {[Worker | Idle], []}};
handle_cast({checkin, Worker}, {[], [From | Waiting]}) -> gen_server:reply(From, Worker), {noreply, {[], Waiting}}.
