%% The bridge's way back to Beamline. The frames of all nodes share it, each with the number of its
%% channel, in one deflate stream.
-module(beamline_pipe).
-export([open/1, send/2, post/2, close/2]).
-export_type([pipe/0, channel/0]).

-opaque pipe() :: pid().
-type channel() :: non_neg_integer().

-define(DESCRIPTOR, 3).
-define(WINDOW_BITS, -15).
-define(MEMORY_LEVEL, 8).

-spec open(Compresses :: boolean()) -> pipe().
open(Compresses) ->
    spawn(fun() ->
        process_flag(trap_exit, true),
        Port = open_port({fd, ?DESCRIPTOR, ?DESCRIPTOR}, [out, binary]),
        Stream = zlib:open(),
        Level =
            case Compresses of
                true -> best_speed;
                false -> none
            end,
        ok = zlib:deflateInit(Stream, Level, deflated, ?WINDOW_BITS, ?MEMORY_LEVEL, default),
        loop(Port, Stream)
    end).

%% Waits while the pipe is full.
-spec send({pipe(), channel()}, iodata()) -> ok.
send({Pipe, Channel}, Frame) ->
    Pipe ! {frame, self(), Channel, Frame},
    receive
        {Pipe, written} -> ok
    end.

%% Does not wait.
-spec post({pipe(), channel()}, iodata()) -> ok.
post({Pipe, Channel}, Frame) ->
    Pipe ! {frame, nobody, Channel, Frame},
    ok.

%% The VM halts once all has been written. This comes back only if that takes too long.
-spec close(pipe(), timeout()) -> ok.
close(Pipe, Timeout) ->
    Pipe ! close,
    receive
    after Timeout -> ok
    end.

-spec loop(port(), zlib:zstream()) -> no_return().
loop(Port, Stream) ->
    receive
        {frame, From, Channel, Frame} ->
            Whole = [<<(iolist_size(Frame) + 4):32, Channel:32>>, Frame],
            Port ! {self(), {command, zlib:deflate(Stream, Whole, sync)}},
            _ = is_pid(From) andalso (From ! {self(), written}),
            loop(Port, Stream);
        close ->
            halt();
        {'EXIT', Port, _} ->
            erlang:halt(0, [{flush, false}])
    end.
