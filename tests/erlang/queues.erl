%% Workloads that keep run queues long, and a trace of one with and without its profile records.
-module(queues).
-export([main/1, profile/1, trace/1]).

main([Workload]) ->
    Run = prepare(list_to_atom(Workload)),
    Run(),
    halt().

%% Writes system_profile's records to profile.trc, and prints the pid of each worker.
profile([Workload]) ->
    Run = prepare(list_to_atom(Workload)),
    Port = (dbg:trace_port(file, "profile.trc"))(),
    erlang:system_profile(Port, [runnable_procs, monotonic_timestamp]),
    Workers = Run(),
    erlang:system_profile(undefined, []),
    timer:sleep(100),
    port_close(Port),
    lists:foreach(fun(Pid) -> io:format("~w~n", [Pid]) end, Workers),
    halt().

%% Writes exact.trc, and stripped.trc as the same without system_profile's records.
trace([Workload | MoreFlags]) ->
    Run = prepare(list_to_atom(Workload)),
    Port = (dbg:trace_port(file, "exact.trc"))(),
    erlang:system_profile(Port, [runnable_procs, monotonic_timestamp]),
    erlang:trace(processes, true, [{tracer, Port}, running, procs, exiting, send, 'receive',
                                   monotonic_timestamp | [list_to_atom(Flag) || Flag <- MoreFlags]]),
    Run(),
    erlang:trace(processes, false, [all]),
    erlang:system_profile(undefined, []),
    Ref = erlang:trace_delivered(all),
    receive {trace_delivered, all, Ref} -> port_close(Port) end,
    {ok, Bytes} = file:read_file("exact.trc"),
    ok = file:write_file("stripped.trc", [<<0, Size:32, Term/binary>> ||
                                             <<0, Size:32, Term:Size/binary>> <= Bytes,
                                             element(1, binary_to_term(Term)) =/= profile]),
    halt().

prepare(spinners) ->
    fun() -> in_parallel(16, fun(_) -> fib(32) end) end;
prepare(pool) ->
    Server = spawn(fun serve/0),
    Ask = fun(_) -> fib(15), Server ! {self(), work}, receive done -> ok end end,
    fun() -> in_parallel(20, fun(_) -> lists:foreach(Ask, lists:seq(1, 150)) end) end;
prepare(timers) ->
    Tick = fun(_) -> timer:sleep(3), fib(22) end,
    fun() -> in_parallel(24, fun(_) -> lists:foreach(Tick, lists:seq(1, 80)) end) end;
prepare(compiler) ->
    Source = proplists:get_value(source, module_info(compile)),
    Compile = fun(_) -> {ok, _, _} = compile:file(Source, [binary, no_spawn_compiler_process]) end,
    Compile(0),
    fun() -> in_parallel(8, Compile) end;
prepare(mnesia) ->
    ok = mnesia:start(),
    {atomic, ok} = mnesia:create_table(account, []),
    Add = fun(Key) -> mnesia:write({account, Key, length(mnesia:read(account, Key, write))}) end,
    Pay = fun(Step) -> {atomic, ok} = mnesia:transaction(Add, [Step rem 10]) end,
    Pay(0),
    fun() -> in_parallel(16, fun(Id) -> lists:foreach(Pay, lists:seq(Id, Id + 150)) end) end;
prepare(httpd) ->
    ok = inets:start(),
    ok = file:write_file("page.html", binary:copy(<<"text ">>, 400)),
    {ok, Server} = inets:start(httpd, [{port, 0}, {bind_address, {127, 0, 0, 1}}, {server_name, "shop"},
                                       {server_root, "."}, {document_root, "."}]),
    [{port, Port}] = httpd:info(Server, [port]),
    Url = "http://127.0.0.1:" ++ integer_to_list(Port) ++ "/page.html",
    Get = fun(_) -> {ok, {{_, 200, _}, _, _}} = httpc:request(get, {Url, [{"connection", "close"}]}, [{ssl, []}], []) end,
    Get(0),
    fun() -> in_parallel(12, fun(_) -> lists:foreach(Get, lists:seq(1, 40)) end) end.

in_parallel(Count, Work) ->
    Monitors = [spawn_monitor(fun() -> Work(Id) end) || Id <- lists:seq(1, Count)],
    lists:foreach(fun({_, Ref}) -> receive {'DOWN', Ref, _, _, Reason} -> normal = Reason end end, Monitors),
    [Pid || {Pid, _} <- Monitors].

serve() ->
    receive {From, work} -> fib(19), From ! done, serve() end.

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).
