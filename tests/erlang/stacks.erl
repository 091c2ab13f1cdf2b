%% Workloads whose stacks are known.
-module(stacks).
-export([main/1, init/1, handle_call/3, handle_cast/2, own_loop/0]).

main(["split", Seconds]) ->
    split(list_to_integer(Seconds)),
    halt();
main(["soak", Seconds]) ->
    soak(list_to_integer(Seconds)),
    halt();
main([Name]) ->
    run(list_to_atom(Name)),
    halt().

%% Each job has the CPU to itself for a while, in a process that is registered by its name.
run(frames) ->
    List = lists:seq(1, 50000),
    Table = ets:new(rows, [public]),
    ets:insert(Table, [{N, N} || N <- List]),
    Map = maps:from_list([{{key, N}, N} || N <- lists:seq(1, 1000)]),
    Bytes = binary:copy(<<"abcdefgh">>, 500000),
    Backlog = lists:seq(1, 5000),
    Jobs = [{plain, fun() -> fib(25) end},
            {append, fun() -> List ++ [end_of_list] end},
            {match, fun() -> ets:match_object(Table, {'_', none}) end},
            {length, fun() -> length(id(List)) end},
            {map, fun() -> look_up(Map, 20000) end},
            {gc, fun() -> garbage_collect(), id(List) end},
            {nif, fun() -> zlib:compress(Bytes) end},
            {dirty, fun() -> erts_debug:dirty_cpu(wait, 0), erts_debug:dirty_cpu(reschedule, 2000) end},
            {deep, fun() -> descend(20000) end},
            {search, fun() -> search(Backlog) end}],
    lists:foreach(fun({Name, Job}) -> await(start(Name, fun() -> repeat(Job, deadline(250)) end)) end, Jobs),
    timer:sleep(100);
run(bursts) ->
    await(start(ticker, fun() -> repeat(fun() -> fib(24), timer:sleep(3) end, deadline(3000)) end));
run(yields) ->
    Bytes = binary:copy(<<"x">>, 200000),
    repeat(fun() -> {bifs(Bytes)} end, deadline(2000));
run(waits) ->
    {ok, _} = gen_server:start({local, slow}, ?MODULE, [], []),
    {ok, _} = gen_server:start({local, idle_server}, ?MODULE, [], []),
    register(idle_loop, spawn(?MODULE, own_loop, [])),
    {ok, Listener} = gen_tcp:listen(0, [{ip, loopback}, {active, false}]),
    {ok, Port} = inet:port(Listener),
    start(caller, fun() -> id(ask_slow()) end),
    start(reader, fun() -> id(read_socket(Port)) end),
    start(sleeper, fun() -> id(doze()) end),
    timer:sleep(1200).

start(Name, Job) ->
    element(2, spawn_monitor(fun() -> register(Name, self()), Job() end)).

await(Monitor) ->
    receive {'DOWN', Monitor, _, _, normal} -> ok end.

deadline(Milliseconds) -> erlang:monotonic_time(millisecond) + Milliseconds.

repeat(Job, Deadline) ->
    Job(),
    erlang:monotonic_time(millisecond) < Deadline andalso repeat(Job, Deadline).

id(Term) -> get(never) =:= Term orelse Term.

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

look_up(_, 0) -> 0;
look_up(Map, N) -> #{{key, N rem 1000 + 1} := _} = Map, look_up(Map, N - 1).

descend(0) -> fib(24);
descend(N) -> 1 + descend(N - 1).

search(Backlog) ->
    case process_info(self(), message_queue_len) of
        {_, 0} -> [self() ! N || N <- Backlog];
        _ -> self() ! wanted, receive wanted -> ok end
    end.

ask_slow() -> id(gen_server:call(slow, {sleep, 5000})).

read_socket(Port) ->
    {ok, Socket} = gen_tcp:connect({127, 0, 0, 1}, Port, [{active, false}]),
    id(gen_tcp:recv(Socket, 0)).

doze() -> timer:sleep(3), doze().

own_loop() -> receive _ -> own_loop() end.

init([]) -> {ok, []}.

handle_call({sleep, Milliseconds}, _, State) -> {reply, timer:sleep(Milliseconds), State};
handle_call(work, _, State) -> {reply, serve(), State}.

handle_cast(_, State) -> {noreply, State}.

serve() -> {fib(19)}.

%% Takes random turns at three kinds of work, and prints the share of the CPU that each took. On one
%% scheduler that is the time that passed, as long as nothing else wants its core.
split(Seconds) ->
    {ok, _} = gen_server:start({local, server}, ?MODULE, [], []),
    Bytes = binary:copy(<<"x">>, 200000),
    Turns = {fun() -> {arithmetic()} end, fun() -> {bifs(Bytes)} end, fun() -> {calls(6)} end},
    Take = fun() ->
        Kind = rand:uniform(3),
        Before = erlang:monotonic_time(),
        (element(Kind, Turns))(),
        put(Kind, get(Kind) + erlang:monotonic_time() - Before)
    end,
    [put(Kind, 0) || Kind <- [1, 2, 3]],
    repeat(Take, deadline(1000 * Seconds)),
    [io:format("~f~n", [100 * get(Kind) / (get(1) + get(2) + get(3))]) || Kind <- [1, 2, 3]].

arithmetic() -> {fib(25)}.

bifs(Bytes) -> {erlang:md5(Bytes)}.

calls(Count) -> {[gen_server:call(server, work) || _ <- lists:seq(1, Count)]}.

%% All that could trouble a sampler, at once.
soak(Seconds) ->
    Source = proplists:get_value(source, module_info(compile)),
    Bytes = binary:copy(<<"abcdefgh">>, 50000),
    Jobs = [fun() -> compile:file(Source, [binary]) end,
            fun load_and_purge/0,
            fun() -> [await(element(2, spawn_monitor(fun() -> descend(N) end))) || N <- [1, 300, 9000]] end,
            fun() -> [exit(spawn(fun() -> fib(30) end), kill) || _ <- lists:seq(1, 100)] end,
            fun() -> Kept = lists:seq(1, 200000), garbage_collect(), id(Kept) end,
            fun() -> zlib:uncompress(zlib:compress(Bytes)), file:read_file(Source) end,
            fun() -> [catch error(id(N)) || N <- lists:seq(1, 1000)] end,
            fun() -> spawn(erlang, hibernate, [erlang, self, []]) ! wake, ets:tab2list(ac_tab) end],
    Deadline = deadline(1000 * Seconds),
    lists:foreach(fun await/1, [element(2, spawn_monitor(fun() -> repeat(Job, Deadline) end)) || Job <- Jobs]).

%% Each version is of another size, and is purged under a process that runs it.
load_and_purge() ->
    Sum = lists:foldl(fun(N, Rest) -> {op, 1, 'bxor', {op, 1, '*', {var, 1, 'X'}, {integer, 1, N}}, Rest} end,
                      {var, 1, 'X'}, lists:seq(1, rand:uniform(40))),
    Spin = {function, 1, spin, 1, [{clause, 1, [{var, 1, 'X'}], [],
                                    [{call, 1, {atom, 1, spin}, [{op, 1, 'band', Sum, {integer, 1, 255}}]}]}]},
    {ok, fleeting, Beam} = compile:forms([{attribute, 1, module, fleeting},
                                          {attribute, 1, export, [{spin, 1}]}, Spin]),
    {module, _} = code:load_binary(fleeting, "fleeting", Beam),
    spawn(fleeting, spin, [1]),
    timer:sleep(5),
    code:delete(fleeting),
    code:purge(fleeting).
