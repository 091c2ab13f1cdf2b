%% A node that the tests record. It answers each line on its standard input, an expression, with one line, and
%% ends with that input.
-module(subject).
-export([main/0, dirt/0, is_traced/0, refuse_files/0, storm/0, flood/0, join/1, calls/0, times_traced/1]).
-export([accounted_share/1, play/1, echo/0, serve_slowly/0, call_afar/1]).

main() ->
    ok = recorded:serve(),
    answer().

answer() ->
    case io:get_line("") of
        eof ->
            halt();
        Line ->
            {ok, Tokens, _} = erl_scan:string(Line ++ "."),
            {ok, Expressions} = erl_parse:parse_exprs(Tokens),
            io:format("= ~0p~n", [element(2, erl_eval:exprs(Expressions, []))]),
            answer()
    end.

is_traced() ->
    erlang:trace_info(whereis(counter), flags) =/= {flags, []} orelse
        lists:any(fun(Session) -> apply(trace, info, [Session, whereis(counter), flags]) =/= {flags, []} end, sessions()).

sessions() ->
    [Session || list_to_integer(erlang:system_info(otp_release)) >= 27, Session <- apply(trace, session_info, [all]),
                element(1, Session) =/= legacy].

%% Whatever a recording could have left behind.
dirt() ->
    case [{module, Module} || Module <- [beamline_guard, beamline_agent, beamline_tracer, beamline_link],
                              erlang:module_loaded(Module) orelse erlang:check_old_code(Module)] of
        [] -> settings();
        Modules -> Modules
    end.

%% Two of these can be read only by setting them, which must not race with the recorder.
settings() ->
    Depth = erlang:system_flag(backtrace_depth, 8),
    erlang:system_flag(backtrace_depth, Depth),
    Microstates = erlang:system_flag(microstate_accounting, false),
    erlang:system_flag(microstate_accounting, Microstates),
    {ok, Maps} = prim_file:read_file("/proc/self/maps"),
    Watched = [on_load, {recorded, fib, 1}, {recorded, client, 2}, {erlang, register, 2}, {lists, sum, 1}],
    [{flags, Who} || Who <- [new_processes, new_ports | processes() ++ erlang:ports()],
                     {flags, [_ | _]} <- [erlang:trace_info(Who, flags)]] ++
        [{pattern, Which} || Which <- Watched, erlang:trace_info(Which, all) =/= {all, false}] ++

        [{process, Pid} || Pid <- processes(), {_, Stack} <- [process_info(Pid, current_stacktrace)],
                           lists:any(fun(Frame) -> lists:prefix("beamline", atom_to_list(element(1, Frame))) end, Stack)] ++
        [{file, File} || {ok, Files} <- [prim_file:list_dir(os:getenv("TMPDIR"))], "beamline-" ++ _ = File <- Files] ++
        [What || {What, true} <- [{receive_pattern, erlang:trace_info('receive', match_spec) =/= {match_spec, true}},
                                  {session, sessions() =/= []}, {profile, erlang:system_profile() =/= undefined},
                                  {seq_trace, seq_trace:get_system_tracer() =/= false}, {depth, Depth =/= 8},
                                  {microstates, Microstates}, {wall_time, statistics(scheduler_wall_time) =/= undefined},
                                  {library, binary:match(Maps, <<"tracer.so">>) =/= nomatch}]].

%% As where no folder can be written to: the file server refuses everything.
refuse_files() ->
    unregister(file_server_2),
    register(file_server_2, spawn(fun Loop() -> receive {_, From, _} -> gen_server:reply(From, {error, erofs}), Loop() end end)).

%% Processes that hop on and off dirty schedulers, collect large heaps, and are born and die.
storm() ->
    Work = [fun() -> prim_file:get_cwd() end, fun() -> erts_debug:dirty_cpu(scheduler, type) end,
            fun() -> Heap = lists:seq(1, 200000), garbage_collect(), length(Heap) end,
            fun() -> {_, Monitor} = spawn_monitor(recorded, worker, [3]), receive {_, Monitor, _, _, _} -> ok end end],
    length([spawn(fun Loop() -> Step(), Loop() end) || Step <- Work, _ <- [1, 2]]).

%% Clients that do nothing but call their servers.
flood() ->
    Calls = counters:new(1, [write_concurrency]),
    persistent_term:put(calls, Calls),
    length([begin
                {ok, Server} = gen_server:start({local, Name}, recorded, 0, []),
                spawn(fun Loop() -> recorded:client(Server, 100), counters:add(Calls, 1, 100), Loop() end)
            end || Name <- [first, second, third, fourth]]).

%% Thirty pairs of processes pass equal messages between the nodes, one at a time.
play(Node) ->
    length([spawn(fun() -> serve(spawn(Node, ?MODULE, echo, [])) end) || _ <- lists:seq(1, 30)]).

serve(Echo) ->
    Echo ! {ping, self()},
    receive pong -> serve(Echo) end.

echo() ->
    receive {ping, From} -> From ! pong end,
    echo().

serve_slowly() ->
    {ok, _} = gen_server:start({local, inventory}, defects, steady, []),
    ok.

call_afar(Node) ->
    length([spawn(fun Loop() -> gen_server:call({inventory, Node}, {sleep, 2}), Loop() end) || _ <- lists:seq(1, 12)]).

calls() -> counters:get(persistent_term:get(calls), 1).

%% The share of so many milliseconds for which microstate accounting is on.
accounted_share(Milliseconds) ->
    Read = fun() ->
                   [Counters] = [Counters || #{type := scheduler, id := 1, counters := Counters} <- statistics(microstate_accounting)],
                   {os:perf_counter(), lists:sum(maps:values(Counters))}
           end,
    {Start, Before} = Read(),
    timer:sleep(Milliseconds),
    {End, After} = Read(),
    (After - Before) / (End - Start).

%% How often the flags come on within so many milliseconds.
times_traced(Milliseconds) ->
    times_traced(erlang:monotonic_time(millisecond) + Milliseconds, false, 0).

times_traced(Deadline, Was, Count) ->
    timer:sleep(2),
    Is = is_traced(),
    case erlang:monotonic_time(millisecond) < Deadline of
        true -> times_traced(Deadline, Is, Count + length([on || Is, not Was]));
        false -> Count
    end.

%% A light load, on a node that connects to that one.
join([Node]) ->
    spawn(fun Loop() -> net_adm:ping(list_to_atom(Node)), timer:sleep(100), Loop() end).
