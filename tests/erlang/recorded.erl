%% Workloads with known counts, for the recorder. None of them knows that it is recorded.
-module(recorded).
-export([main/1, serve/0, client/2, worker/1, fib/1, phase/1, spin/1, init/1, handle_call/3, handle_cast/2]).

main([Name | Arguments]) ->
    run(list_to_atom(Name), Arguments),
    halt().

%% Clients × Calls requests, and as many replies.
run(calls, [Clients, Calls]) ->
    {ok, _} = gen_server:start({local, counter}, ?MODULE, 0, []),
    await([spawn_monitor(?MODULE, client, [counter, list_to_integer(Calls)]) || _ <- lists:seq(1, list_to_integer(Clients))]);
%% One process of each name is sent one term, and prints its size.
run(terms, []) ->
    Terms = terms(),
    Sinks = [begin
                 {Pid, _} = Sink = spawn_monitor(fun() -> receive _ -> ok end end),
                 register(list_to_atom("sink" ++ integer_to_list(Number)), Pid),
                 Pid ! Term,
                 Sink
             end || {Number, Term} <- lists:zip(lists:seq(1, length(Terms)), Terms)],
    await(Sinks),
    [io:format("~b~n", [byte_size(term_to_binary(Term))]) || Term <- Terms];
run(dirty, []) ->
    await([spawn_monitor(fun() -> register(dirty, self()), [erts_debug:dirty_cpu(wait, 2) || _ <- lists:seq(1, 10)],
                                  [erts_debug:dirty_io(wait, 2) || _ <- lists:seq(1, 10)] end)]);
run(reasons, []) ->
    Large = maps:from_keys(lists:seq(1, 100), secret),
    [receive {'DOWN', Monitor, _, _, _} -> ok end ||
        {Name, Reason} <- [{raised, {#{'__struct__' => 'Elixir.KeyError', key => secret}, [frame]}},
                           {large, {Large#{'__struct__' => 'Elixir.Large'}, [frame]}},
                           {no_struct, {#{'__struct__' => "secret"}, [frame]}},
                           {text, {<<"secret">>, [frame]}},
                           {string, {"secret", [frame]}},
                           {result, {#{'__struct__' => 'Elixir.Result'}, []}}],
        {_, Monitor} <- [spawn_monitor(fun() -> register(Name, self()), exit(Reason) end)]];
run(fib, [N]) ->
    fib(list_to_integer(N));
run(workers, [Count]) ->
    await([spawn_monitor(?MODULE, worker, [10]) || _ <- lists:seq(1, list_to_integer(Count))]);
%% `late' is loaded twice, and calls a module that nobody asked for.
run(reload, []) ->
    [load(Module) || Module <- [bystander, late]],
    late:outer(5),
    timer:sleep(300),
    late:outer(5),
    [load(Module) || Module <- [bystander, late]],
    late:outer(5);
%% 7 messages inside each of two runs of phase/1, and 100 before, between and after.
run(phases, []) ->
    Sink = spawn(fun Loop() -> receive _ -> Loop() end end),
    register(sink, Sink),
    Noise = fun() -> [Sink ! noise || _ <- lists:seq(1, 100)], timer:sleep(30) end,
    [begin Noise(), ?MODULE:phase(Sink) end || _ <- [first, second]],
    Noise();
%% A named parent with three children, beside a stranger.
run(family, []) ->
    Echo = fun() -> self() ! hello, receive hello -> ok end end,
    await([spawn_monitor(fun() -> register(parent, self()), await([spawn_monitor(Echo) || _ <- [1, 2, 3]]) end),
           spawn_monitor(fun() -> register(stranger, self()), Echo() end)]),
    %% The agent needs a turn to look up the funs' names.
    timer:sleep(200);
run(mixed_messages, []) ->
    Sink = spawn(fun Loop() -> receive {stop, From} -> From ! stopped; _ -> Loop() end end),
    register(sink, Sink),
    [Sink ! Message || _ <- lists:seq(1, 10), Message <- [tick, {put, <<0:16000>>}, {'$gen_cast', {add, 1}}]],
    Sink ! {stop, self()},
    receive stopped -> ok end;
run(charts, []) ->
    hold_up(seq_trace:get_system_tracer()),
    Echo = spawn(fun() -> receive {From, ping} -> From ! pong end end),
    seq_trace:set_token(label, 17),
    seq_trace:set_token(send, true),
    Echo ! {self(), ping},
    receive pong -> seq_trace:set_token([]) end,
    et:trace_me(50, client, server, request, [secret]),
    s_group:new_s_group(front, [a@host, b@host]);
%% A mailbox of 500, a large table and a busy process, for a while.
run(pressure, [Milliseconds]) ->
    Stuck = spawn(fun() -> receive never -> ok end end),
    register(stuck, Stuck),
    [Stuck ! N || N <- lists:seq(1, 500)],
    ets:insert(ets:new(hoard, [named_table]), [{N, lists:seq(1, 100)} || N <- lists:seq(1, 5000)]),
    spin(erlang:monotonic_time(millisecond) + list_to_integer(Milliseconds));
run(vms, []) ->
    Erl = filename:join([code:root_dir(), "bin", "erl"]),
    "" = os:cmd(Erl ++ " -noshell -pa . -run recorded main calls 1 3").

%% A tracer process then reads the last events only after the recording has stopped.
hold_up(Tracer) when is_pid(Tracer) ->
    Caller = self(),
    spawn(fun() -> erlang:suspend_process(Tracer), Caller ! held, timer:sleep(500) end),
    receive held -> ok end;
hold_up(_) ->
    ok.

terms() ->
    Big = binary:copy(<<"secret">>, 100000),
    Deep = lists:foldl(fun(_, Inner) -> {[Inner]} end, core, lists:seq(1, 100000)),
    [atom, 'Elixir.Ünï', list_to_atom(lists:reverse([16#754c, 16#4e16])), list_to_atom(lists:duplicate(255, 16#4e16)), [], {}, #{}, <<>>,
     0, 255, 256, -1, 1 bsl 31, -(1 bsl 31), 1 bsl 59, -(1 bsl 63), (1 bsl 64) - 1, 1.5, "secret", [1, 2 | tail], [a | <<1>>],
     [256], [[]], self(), make_ref(), erlang:alias(), hd(erlang:ports()), binary_to_term(<<131, 88, 119, 3, "a@b", 7:32, 0:32, 9:32>>),
     {ok, #{key => [1.0, <<"secret">>], {1} => 2}}, maps:from_list([{N, N} || N <- lists:seq(1, 40)]), Big,
     binary:part(Big, 3, 100), erlang:make_tuple(200, x), atomics:new(1, []),
     %% It finds time for these.
     erlang:make_tuple(1000, x), maps:from_list([{N, Big} || N <- lists:seq(1, 200)]), [make_ref() || _ <- lists:seq(1, 1000)],
     %% The NIF cuts these short.
     1 bsl 200, <<1:3>>, fun lists:sum/1, fun() -> Big end, lists:seq(1, 170000), lists:duplicate(170000, $a), Deep,
     erlang:make_tuple(170000, x), maps:from_list([{N, N} || N <- lists:seq(1, 70000)]), [make_ref() || _ <- lists:seq(1, 40000)]].

load(Module) ->
    Source = case Module of
                 late -> ["outer(N) -> bystander:help(N), inner(N), ok.", "inner(0) -> 0; inner(N) -> 1 + inner(N - 1)."];
                 bystander -> ["help(N) -> lists:sum([more(X) || X <- lists:seq(1, N)]).", "more(X) -> X."]
             end,
    Forms = [begin {ok, Tokens, _} = erl_scan:string(Text), {ok, Form} = erl_parse:parse_form(Tokens), Form end ||
                Text <- [lists:concat(["-module(", Module, ")."]) | Source]],
    {ok, Module, Beam} = compile:forms(Forms, [export_all]),
    code:purge(Module),
    {module, Module} = code:load_binary(Module, "", Beam).

await(Children) ->
    [receive {'DOWN', Monitor, _, _, normal} -> ok end || {_, Monitor} <- Children].

client(_, 0) -> ok;
client(Server, Left) -> gen_server:call(Server, {add, Left}), client(Server, Left - 1).

worker(N) -> fib(N).

fib(N) when N < 2 -> N;
fib(N) -> fib(N - 1) + fib(N - 2).

phase(Sink) ->
    [Sink ! signal || _ <- lists:seq(1, 7)],
    timer:sleep(10).

spin(Until) ->
    fib(20),
    erlang:monotonic_time(millisecond) >= Until orelse spin(Until).

%% A node that is always at work, on dirty schedulers too.
serve() ->
    {ok, _} = gen_server:start({local, counter}, ?MODULE, 0, []),
    register(customer, spawn(fun Loop() -> client(counter, 8), prim_file:get_cwd(), timer:sleep(1), Loop() end)),
    ok.

init(Count) -> {ok, Count}.
handle_call({add, N}, _, Count) -> {reply, Count, Count + N}.
handle_cast(_, Count) -> {noreply, Count}.
