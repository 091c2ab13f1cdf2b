%% The processes that look at the node from time to time, each with one job. They are all spawned
%% before tracing begins, so that none is traced. One whose aspect is off waits for a switch.
-module(beamline_samplers).
-export([new/1, scanner/1, prepare/4, run/2, switch/2, stop/1, sleep/2, await_aspect/2]).
-export_type([samplers/0]).

-type job() :: fun((beamline_agent:settings()) -> no_return()).

-record(samplers, {scanner :: pid(), pids :: [pid()], jobs = [] :: [job()]}).
-opaque samplers() :: #samplers{}.

-define(MOST_JOBS, 7).

-spec new(beamline_cost:cost()) -> samplers().
new(Cost) ->
    Idle = fun() ->
        receive
            {run, Job, Settings} -> Job(Settings)
        end
    end,
    #samplers{
        pids = [beamline_guard:start_helper(Idle) || _ <- lists:seq(1, ?MOST_JOBS)],
        scanner = beamline_scanner:start(Cost)
    }.

-spec scanner(samplers()) -> pid().
scanner(#samplers{scanner = Scanner}) -> Scanner.

%% The agent calls this before the recording begins, since it can undo what the jobs need.
-spec prepare(
    beamline_agent:context(),
    beamline_agent:settings(),
    beamline_unseen:unseen() | undefined,
    samplers()
) -> samplers().
prepare(Context, Settings, Unseen, Samplers) ->
    Jobs = [
        counters_job(Context, Settings),
        stacks_job(Context, Settings),
        unseen_job(Context, Unseen),
        fun(Current) -> beamline_sums:run(Context, Current) end,
        fun(Current) -> beamline_holders:run(Context, Current) end,
        fun(Current) -> beamline_peers:run(Context, Current) end,
        fun(Current) -> beamline_top:run(Context, Current) end
    ],
    Samplers#samplers{jobs = Jobs}.

-spec counters_job(beamline_agent:context(), beamline_agent:settings()) -> job().
counters_job(Context, #{aspects := Aspects} = Settings) ->
    case lists:member(samples, Aspects) of
        true ->
            Samples = beamline_samples:prepare(Context, Settings),
            fun(Current) -> beamline_samples:run(Samples, Current) end;
        false ->
            fun do_nothing/1
    end.

-spec stacks_job(beamline_agent:context(), beamline_agent:settings()) -> job().
stacks_job(Context, #{sampler := questions} = Settings) ->
    beamline_stacks:prepare(Settings),
    fun(Current) -> beamline_stacks:run(Context, Current) end;
stacks_job(_, _) ->
    fun do_nothing/1.

-spec unseen_job(beamline_agent:context(), beamline_unseen:unseen() | undefined) -> job().
unseen_job(_, undefined) -> fun do_nothing/1;
unseen_job(Context, Unseen) -> fun(Current) -> beamline_unseen:run(Context, Unseen, Current) end.

-spec do_nothing(beamline_agent:settings()) -> no_return().
do_nothing(Settings) -> do_nothing(sleep(infinity, Settings)).

-spec run(beamline_agent:settings(), samplers()) -> ok.
run(Settings, #samplers{pids = Pids, jobs = Jobs}) ->
    lists:foreach(fun({Pid, Job}) -> Pid ! {run, Job, Settings} end, lists:zip(Pids, Jobs)).

-spec switch(beamline_agent:settings(), samplers()) -> ok.
switch(Settings, #samplers{pids = Pids}) ->
    lists:foreach(fun(Pid) -> Pid ! {switch, Settings} end, Pids).

-spec stop(samplers()) -> ok.
stop(#samplers{scanner = Scanner, pids = Pids}) ->
    lists:foreach(fun(Pid) -> exit(Pid, kill) end, [Scanner | Pids]).

%% For a job. Gives the settings that hold afterwards, and ends early if they have changed.
-spec sleep(timeout(), beamline_agent:settings()) -> beamline_agent:settings().
sleep(Milliseconds, Settings) ->
    receive
        {switch, New} -> sleep(0, New)
    after Milliseconds -> Settings
    end.

%% For a job. Waits until one of the aspects is on, and gives the settings.
-spec await_aspect([atom()], beamline_agent:settings()) -> beamline_agent:settings().
await_aspect(Wanted, #{aspects := Aspects} = Settings) ->
    case Wanted -- Aspects of
        Wanted -> await_aspect(Wanted, sleep(infinity, Settings));
        _ -> Settings
    end.
